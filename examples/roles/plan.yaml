agent: plan
goal: Add coupon codes that take a fixed amount off the total.
