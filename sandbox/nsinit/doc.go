// Package nsinit is process 1 of a namespace sandbox, and the means to launch and talk to it.
//
// It is this same binary, run again in new user, mount, PID and network namespaces. It builds the
// mounts, hands its parent a descriptor of the repository, and then starts commands on request. When it
// ends, for whatever reason, the kernel kills everything that it started.
package nsinit
