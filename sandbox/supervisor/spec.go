package supervisor

// Spec describes a sandbox. With neither member, commands are supervised but not confined.
type Spec struct {
	Namespace *Namespace
	Landlock  *Landlock
}

func (s Spec) filesOnly() bool { return s.Namespace != nil && s.Namespace.FilesOnly }

// Namespace is a file system of its own, read-only but for what is listed, and perhaps a network too.
type Namespace struct {
	// Scratch is the folder that the layers of Overlays are relative to.
	Scratch string
	// Overlays are writable in private. The first is the repository.
	Overlays []Overlay
	// Emptied lists folders that are writable, and hold nothing but what is mounted below them.
	Emptied []string
	// Sealed lists those of them that are read-only.
	Sealed []string
	Binds  []Bind
	// Links maps the symlinks to make in Emptied folders to their targets.
	Links map[string]string
	// Sockets are the host's, and are hidden.
	Sockets []string
	// Network shares the host's network.
	Network bool
	// Listen lists addresses in the sandbox's own network whose listeners the parent gets.
	Listen []Address
	// ForeignFiles lets root write files that others own, as in container jobs.
	ForeignFiles bool
	// FilesOnly mounts the first overlay and nothing else. The supervisor then ends, and Root keeps the mount.
	FilesOnly bool
}

// Overlay is one overlayfs mount.
type Overlay struct {
	Target      string
	Lower       []string
	Upper, Work string
	// Optional leaves out an overlay that the kernel refuses.
	Optional bool
}

// Bind shows a path of the host, read-only, if it is there.
type Bind struct{ Source, Target string }

// Address is a TCP address. IP has 4 bytes or 16.
type Address struct {
	IP   []byte
	Port int
}

// Landlock lists all that commands may use.
type Landlock struct {
	Read, Write []string
	// Network leaves the network open. Otherwise only Ports and the ephemeral ports can be reached.
	Network bool
	Ports   []int
}

// Abilities says what this kernel's Landlock can refuse.
type Abilities struct {
	Files, Truncation, TCP, UDP bool
	// Scopes covers signals to other processes, and their abstract sockets.
	Scopes bool
	// Sockets covers the Unix sockets that have a path.
	Sockets bool
}
