package db

import (
	"cmp"
	"maps"
	"net"
	"strconv"
	"time"

	"github.com/tidemark-project/tidemark/impl/node"
	"github.com/tidemark-project/tidemark/impl/transport"
	"github.com/tidemark-project/tidemark/impl/wire"
)

const (
	protocolName = "convergence"
	// farewell is how long a connection outlasts a membership, so that the news of the leave gets out.
	farewell = 500 * time.Millisecond
)

type network struct {
	transport *transport.Transport // nil on a database that is on its own
	dialled   map[string]string
	hangUpAt  time.Time // when to stop dialling those who have left; zero if nobody has
}

// listen opens the port, and returns the address to give out.
func (d *DB) listen() (address string, err error) {
	d.net.transport, err = transport.Listen(transport.Config{
		Name: d.options.Name, Key: d.options.Key, Addr: d.options.Listen, Advertise: d.options.Advertise,
		Protocol: protocolName, Version: wire.Version, MaxMessage: wire.MaxMessageSize, Logger: d.logger,
		Settings: func() map[string]string {
			return map[string]string{
				"db.main.shard_count":     strconv.Itoa(d.config.Shards),
				"db.registry.shard_count": strconv.Itoa(d.config.RegistryShards),
			}
		},
		OnConnect: func(peer transport.Hello) { d.step(func() error { return d.node.Connected(peer.Name) }) },
	}, d.receive)
	if err != nil {
		return "", err
	}
	d.net.dialled = map[string]string{}
	if host, _, _ := net.SplitHostPort(d.Addr()); net.ParseIP(host).IsUnspecified() {
		return d.options.Advertise, nil // "every interface" is nothing that a member could dial
	}
	return cmp.Or(d.options.Advertise, d.Addr()), nil
}

// Addr returns where the members connect, or "" for a database on its own.
func (d *DB) Addr() string {
	if d.net.transport == nil {
		return ""
	}
	return d.net.transport.Addr()
}

func (d *DB) receive(from string, data []byte) {
	d.step(func() error {
		d.traffic.ReceivedBytes += uint64(len(data))
		return d.node.Deliver(from, data)
	})
}

// send only queues. A message that does not fit is lost, as the protocol allows.
func (d *DB) send(packets []node.Packet) {
	for _, packet := range packets {
		if d.net.transport.Send(packet.To, packet.Data) == nil {
			d.traffic.SentBytes += uint64(len(packet.Data))
		} else {
			d.traffic.DroppedMessages++
		}
	}
}

func (d *DB) connected() []string {
	if d.net.transport == nil {
		return nil
	}
	return d.net.transport.Connected()
}

// greetAgain makes up for the messages that a halted machine dropped.
func (d *DB) greetAgain() (err error) {
	for _, name := range d.connected() {
		err = cmp.Or(err, d.node.Connected(name))
	}
	return err
}

func (d *DB) dialMembers() {
	if d.net.transport == nil {
		return
	}
	members := d.node.Addresses()
	maps.Copy(d.net.dialled, members)
	if len(d.net.dialled) > len(members) {
		d.net.hangUpAt = d.now.Wall.Add(farewell)
	}
	d.net.transport.SetPeers(d.net.dialled)
}

func (d *DB) hangUpOnLeavers() {
	if !d.net.hangUpAt.IsZero() && d.now.Wall.After(d.net.hangUpAt) {
		d.net.hangUpAt = time.Time{}
		clear(d.net.dialled)
		d.dialMembers()
	}
}
