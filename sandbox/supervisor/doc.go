// Package supervisor is the process that confines and starts a view's commands, and the means to launch
// and talk to it.
//
// It is this same binary, run again. In a namespace sandbox it is process 1 of new user, mount, PID and
// network namespaces, and builds the mounts. Elsewhere it adopts orphans, and may put its commands under
// Landlock. Either way, all that it started ends when its parent closes their socket, or dies.
package supervisor
