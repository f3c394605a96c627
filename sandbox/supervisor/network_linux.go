package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// connect readies the sandbox's own network, if it has one, and returns a listener for each address.
func (n *Namespace) connect() ([]*os.File, error) {
	if n.Network {
		return nil, nil
	}
	err := configure("lo", func(socket int, request *unix.Ifreq) error {
		request.SetUint16(unix.IFF_UP)
		return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
	})
	if err != nil {
		return nil, fmt.Errorf("raise the loopback interface: %w", err)
	}
	var listeners []*os.File
	for i, address := range n.Listen {
		listener, err := address.listen("lo:" + strconv.Itoa(i))
		if err != nil {
			return nil, fmt.Errorf("listen on port %d: %w", address.Port, err)
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

func configure(device string, change func(socket int, request *unix.Ifreq) error) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq(device)
	if err != nil {
		return err
	}
	return change(socket, request)
}

// listen first gives the loopback interface the address, under an alias, if it lacks it.
func (a Address) listen(alias string) (*os.File, error) {
	family, address := unix.AF_INET, unix.Sockaddr(nil)
	if len(a.IP) == 4 {
		address = &unix.SockaddrInet4{Addr: [4]byte(a.IP), Port: a.Port}
	} else {
		family, address = unix.AF_INET6, &unix.SockaddrInet6{Addr: [16]byte(a.IP), Port: a.Port}
	}
	socket, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err = unix.Bind(socket, address); errors.Is(err, unix.EADDRNOTAVAIL) {
		// A new IPv6 address is tentative for a moment, and only a free bind takes it.
		err = cmp.Or(a.assign(socket, alias), unix.SetsockoptInt(socket, unix.SOL_IP, unix.IP_FREEBIND, 1), unix.Bind(socket, address))
	}
	return os.NewFile(uintptr(socket), "listener"), cmp.Or(err, unix.Listen(socket, unix.SOMAXCONN))
}

func (a Address) assign(socket int, alias string) error {
	if len(a.IP) == 4 {
		return configure(alias, func(socket int, request *unix.Ifreq) error {
			return cmp.Or(request.SetInet4Addr(a.IP), unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request))
		})
	}
	const loopbackIndex = 1
	request := struct { // in6_ifreq
		address       [16]byte
		prefix, index uint32
	}{[16]byte(a.IP), 128, loopbackIndex}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), unix.SIOCSIFADDR, uintptr(unsafe.Pointer(&request)))
	return failure(errno)
}
