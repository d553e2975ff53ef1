package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/settings"
	"github.com/tidemark-project/tidemark/impl/platform/world"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// verb is a command: how many words may follow it, and what it does.
type verb[Subject any] struct {
	min, max int
	run      func(subject Subject, args []string, given map[string]string) error
}

// many is more arguments than a script can hold.
const many = MaxScriptSize

func dispatch[Subject any](verbs map[string]verb[Subject], subject Subject, words []string, given map[string]string) error {
	v, err := lookUp(verbs, words)
	if err != nil {
		return err
	}
	return v.run(subject, words[1:], given)
}

// lookUp returns the verb that a command begins with, if it can take the other words.
func lookUp[Subject any](verbs map[string]verb[Subject], words []string) (verb[Subject], error) {
	v, known := verbs[words[0]]
	if !known {
		return v, fmt.Errorf("unknown command %q; here there are: %s", words[0], listOf(verbs))
	}
	if args := len(words) - 1; args < v.min || args > v.max {
		return v, fmt.Errorf("%q cannot take %d arguments", words[0], args)
	}
	return v, nil
}

// withoutOptions makes a verb that takes no options.
func withoutOptions[Subject any](args int, run func(Subject, []string) error) verb[Subject] {
	return verb[Subject]{args, args, func(subject Subject, args []string, given map[string]string) error {
		if err := setOptions(given, nil); err != nil {
			return err
		}
		return run(subject, args)
	}}
}

// infallible makes a verb that takes nothing and cannot fail.
func infallible[Subject any](run func(Subject)) verb[Subject] {
	return withoutOptions(0, func(subject Subject, _ []string) error {
		run(subject)
		return nil
	})
}

var clusterVerbs = map[string]verb[*cluster]{
	"weather": {0, 0, (*cluster).setNetworkFaults},
	"cut":     withoutOptions(2, func(c *cluster, args []string) error { return c.cut(args[0], args[1:], true) }),
	"mute":    withoutOptions(2, func(c *cluster, args []string) error { return c.cut(args[0], args[1:], false) }),
	"isolate": withoutOptions(1, func(c *cluster, args []string) error { return c.cut(args[0], c.names(), true) }),
	"heal":    infallible(func(c *cluster) { c.network.Heal() }),
	"run":     {1, 1, (*cluster).runFor},
	"roll":    {0, 0, (*cluster).roll},
	"settle":  infallible((*cluster).healAndConverge),
	"expect":  {2, many, (*cluster).expect},
	"when":    {2, many, (*cluster).when},
	"then":    {2, many, (*cluster).then},
}

// execute runs one line of a script. An error means that the line makes no sense.
func (c *cluster) execute(command Command) error {
	words := command.Words
	c.converged = c.converged && words[0] == "expect"
	if words[0] != "then" {
		c.reactions.last = nil
	}
	var err error
	switch h, notNode := c.host(words[0]); {
	case c.world == nil && words[0] == "cluster" && len(words) > 1:
		err = c.create(words[1:], command.Options)
	case c.world == nil:
		err = errNoCluster
	case notNode != nil:
		err = dispatch(clusterVerbs, c, words, command.Options)
	case len(words) == 1:
		err = fmt.Errorf("what should %s do? There are: %s", h.name, listOf(hostVerbs))
	case h.scheduler == nil && !slices.Contains(verbsWhileDown, words[1]):
		err = fmt.Errorf("%s is down", h.name)
	default:
		err = dispatch(hostVerbs, h, words[1:], command.Options)
	}
	if err == nil && !c.settings.overlap {
		c.runUntilIdle()
	}
	return cmp.Or(err, c.reactions.err)
}

func (c *cluster) create(nodes []string, given map[string]string) error {
	c.settings = defaultSettings()
	if err := setOptions(given, c.settings.fields()); err != nil {
		return err
	}
	if c.settings.memory {
		c.settings.config.RegistryShards = c.settings.config.Shards
	}
	for _, spec := range nodes {
		name, first, _ := strings.Cut(spec, ":")
		config := c.settings.config
		config.Name = name
		if err := config.Validate(); err != nil {
			return err
		}
		if _, reserved := clusterVerbs[name]; reserved || name == everyone || name == typo || slices.Contains(c.names(), name) {
			return fmt.Errorf("the name %q is taken", name)
		}
		if !slices.Contains([]role{founder, late, standalone, unlisted}, role(first)) || len(c.hosts) == MaxNodes {
			return fmt.Errorf("a cluster has up to %d nodes, each NAME, NAME:late, NAME:standalone or NAME:unlisted", MaxNodes)
		}
		h := &host{
			c: c, name: name, role: role(first), disk: newDisk(config.Shards),
			paused: map[part]bool{}, origins: map[wire.ShardID]frontier.Origin{}, counted: map[string]int{},
		}
		for _, kind := range cell.Types() {
			h.tables = append(h.tables, tableSpec{kind.String(), kind, c.settings.memory})
		}
		c.hosts = append(c.hosts, h)
	}
	c.world = world.New(world.Seeded(uint64(c.settings.seed)))
	c.network = world.NewNetwork(c.world)
	for _, h := range c.hosts {
		if h.role != late {
			h.start()
		}
	}
	c.runUntilIdle()
	return nil
}

func (c *cluster) setNetworkFaults(_ []string, given map[string]string) error {
	w := &c.network.Faults
	*w = world.Faults{}
	return setOptions(given, settings.Fields{
		"loss": settings.Number(&w.Loss, 0, 100), "duplicate": settings.Number(&w.Duplicate, 0, 50),
		"straggle": settings.Number(&w.Straggle, 0, 100), "latency": settings.Duration(&w.Latency, 0, time.Second),
		"bandwidth": settings.Number(&w.Bandwidth, 0, 1<<30),
	})
}

func (c *cluster) cut(from string, others []string, bothWays bool) error {
	for _, to := range others {
		_, errFrom := c.host(from)
		if _, errTo := c.host(to); errFrom != nil || errTo != nil {
			return errors.Join(errFrom, errTo)
		}
		c.network.Cut(from, to)
		if bothWays {
			c.network.Cut(to, from)
		}
	}
	return nil
}

// runFor lets time pass. With until=NODE:ACTION it stops when that node takes
// that step, and pauses the node there.
func (c *cluster) runFor(args []string, given map[string]string) error {
	var span time.Duration
	var until string
	errSpan := settings.Duration(&span, 0, time.Hour).Set("the time to run", args[0])
	errOptions := setOptions(given, settings.Fields{"until": settings.Text(&until)})
	if err := errors.Join(errSpan, errOptions); err != nil {
		return err
	}
	reached := false
	if name, action, _ := strings.Cut(until, ":"); until != "" {
		h, err := c.host(name)
		if err != nil {
			return err
		}
		c.watch = func(step trace.Step) {
			if !reached && step.Node == name && step.Action == action {
				reached = true
				h.pause(parts...)
			}
		}
	}
	c.run(span, func() bool { return reached })
	c.watch = nil
	if until != "" && !reached {
		c.violate("Expected", "%s did not happen within %s", until, span)
	}
	return nil
}
