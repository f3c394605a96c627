package prove

func (t *trial) refuseSecrets() {
	for _, path := range t.workspace.Repo.Leaks(t.workspace.Secrets, t.Change.Base, t.Change.Files) {
		t.refuse("secret", path, path+" holds the value of a secret; remove it")
	}
}
