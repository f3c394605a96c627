# As it stands, this task makes the checks in .neuralinverseagent pass, and does nothing while they do.
title: Make the checks pass
when: failing

# For other work, copy it, drop `when`, and say what you want:
# goal: Accept ISO week dates.
# scope: [src/**]
