package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/process"
)

const (
	heartbeats = 10_000
	memoryMark = 2_500
	// reportEvery keeps an agent under the rate at which the bus would disconnect it.
	reportEvery = 8 * time.Millisecond
	// probeEvery runs the probes far more often than a real update, which runs them twice.
	probeEvery = 500
)

// agentMemory measures an agent's memory over as many messages as a week of heartbeats.
// It asks for them with report commands, which publish the state by the same code.
func agentMemory(ctx context.Context, b *bench) error {
	drivers := []lab.Driver{lab.Bottlerocket, lab.Sentinel}
	probes, stop, err := serveProbes()
	if err != nil {
		return err
	}
	defer stop()
	var nodes []lab.NodeSpec
	for _, driver := range drivers {
		nodes = append(nodes, lab.NodeSpec{Name: string(driver), Driver: driver, AgentFlags: probes})
	}
	return b.inLab(ctx, lab.Options{Nodes: nodes}, func(l *lab.Lab) error {
		if err := b.awaitStatuses(l); err != nil {
			return err
		}
		for _, host := range l.Hosts() {
			if err := b.measureAgent(l, host); err != nil {
				return err
			}
		}
		return nil
	})
}

// serveProbes answers the two probes that the manifests turn on, and returns their flags.
func serveProbes() (flags []string, stop func(), err error) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		_ = tcp.Close()
		return nil, nil, err
	}
	go func() {
		const isAnswer = 0x80
		for query := make([]byte, 512); ; {
			n, from, err := udp.ReadFrom(query)
			if err != nil {
				return
			}
			query[2] |= isAnswer
			_, _ = udp.WriteTo(query[:n], from)
		}
	}()
	flags = []string{"--probe-address=" + tcp.Addr().String(), "--probe-dns=" + udp.LocalAddr().String()}
	return flags, func() { _, _ = tcp.Close(), udp.Close() }, nil
}

func (b *bench) measureAgent(l *lab.Lab, host *lab.Host) error {
	scheduler, err := dialAs(l, lab.Scheduler.Account())
	if err != nil {
		return err
	}
	defer scheduler.Close()
	viewer, err := dialAs(l, "refit-viewer")
	if err != nil {
		return err
	}
	defer viewer.Close()

	topic := bus.Topic{Node: bus.Node{UID: string(l.Node(host.Name).UID), Name: host.Name}}
	var relayed atomic.Int64
	if _, err := viewer.Subscribe(bus.Subject{Kind: bus.KindState, Topic: topic}.String(), func(*nats.Msg) { relayed.Add(1) }); err != nil {
		return err
	}
	// At this rate the bus drops most of the states, and counts those that it drops.
	dropped := func() int { return int(l.Service(lab.Bus).Metric("refit_bus_rejected_messages_total", `cause="rate"`)) }
	droppedBefore := dropped()
	published := func() int { return int(relayed.Load()) + dropped() - droppedBefore }

	pace := time.NewTicker(reportEvery)
	defer pace.Stop()
	var usage process.Usage
	for mark := 0; mark <= heartbeats; mark += memoryMark {
		for done := published(); done < mark; {
			for i := range min(mark-done, probeEvery) {
				if <-pace.C; l.Context().Err() != nil {
					return context.Cause(l.Context())
				}
				command, _ := json.Marshal(bus.Command{Action: bus.ActionReport, NodeUID: topic.Node.UID, BootID: host.BootID(), Echo: fmt.Sprint(done + i), Probe: i == probeEvery-1})
				if err := scheduler.Publish(bus.Subject{Kind: bus.KindCommand, Topic: topic}.String(), command); err != nil {
					return err
				}
			}
			last := done
			if err := l.Wait("the agent to answer", func() bool { done = published(); return done > last }); err != nil {
				return err
			}
		}
		if usage, err = process.UsageOf(host.Agent().PID()); err != nil {
			return err
		}
		b.say("%s: %d states published", host.Name, published())
		b.record(figure{measure: fmt.Sprintf("Resident, %s, after %d states", host.Name, mark), unit: "MiB", got: mebibytes(usage.Resident), target: 12})
	}
	b.record(figure{measure: "Peak, " + host.Name, unit: "MiB", got: mebibytes(usage.Peak)})
	return nil
}

func dialAs(l *lab.Lab, account string) (*nats.Conn, error) {
	token, err := l.BusToken(account, nil)
	if err != nil {
		return nil, err
	}
	return l.DialBus(token)
}
