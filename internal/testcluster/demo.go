package testcluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// Narrator is where the demo tells its story.
type Narrator struct {
	Say  func(format string, args ...any)
	Show func(client.Survey)
}

type demo struct {
	Narrator
	ctx     context.Context
	cluster *Convergence
}

// Demo partitions a new cluster, writes on both sides, kills a node, heals, and
// checks what every node then reads.
func Demo(ctx context.Context, cluster *Convergence, narrator Narrator) error {
	d := demo{narrator, ctx, cluster}
	for _, scene := range []func() error{
		d.say("Three nodes are running, with a proxy on every link."),
		d.edit("a", "adds ada and bob to the set admins", api.Edit{Add: []string{"ada", "bob"}}),
		d.survey(true),
		d.links("cut", "c is cut off, and both sides go on writing."),
		d.edit("a", "removes ada and bob", api.Edit{Remove: []string{"ada", "bob"}}),
		d.edit("b", "adds cy", api.Edit{Add: []string{"cy"}}),
		d.edit("c", "adds bob again, and dee", api.Edit{Add: []string{"bob", "dee"}}),
		d.say("  c is killed with kill -9, while it has the only copy of that write, and restarted"),
		func() error { return cluster.Kill("c") },
		func() error { return cluster.Restart(ctx, "c") },
		d.survey(false),
		d.expect("c", "ada", "bob", "dee"),
		d.links("heal", "\nThe links are healed."),
		d.survey(true),
		d.expect("a", "bob", "cy", "dee"),
		d.expect("b", "bob", "cy", "dee"),
		d.expect("c", "bob", "cy", "dee"),
		d.say("\nada stays removed. bob is back, because a's remove had not seen c's add."),
	} {
		if err := scene(); err != nil {
			return err
		}
	}
	return nil
}

const demoKey = "admins"

func (d demo) say(line string) func() error {
	return func() error {
		d.Say("%s\n", line)
		return nil
	}
}

func (d demo) edit(name, what string, edit api.Edit) func() error {
	return func() error {
		d.Say("  %s %s\n", name, what)
		return d.cluster.Node(name).Edit(d.ctx, Sets, demoKey, edit)
	}
}

func (d demo) links(command, what string) func() error {
	return func() error {
		d.Say("%s\n", what)
		_, err := d.cluster.Links.Do(command, "*c*")
		return err
	}
}

func (d demo) survey(converged bool) func() error {
	return func() (err error) {
		var survey client.Survey
		if converged {
			survey, err = d.cluster.AwaitQuiescence(d.ctx)
		} else {
			time.Sleep(2 * time.Second) // lets the connected nodes confirm each other's writes
			survey, err = client.TakeSurvey(d.ctx, d.cluster.Clients())
		}
		if err == nil {
			d.Say("\n")
			d.Show(survey)
			d.Say("\n")
		}
		return err
	}
}

func (d demo) expect(name string, want ...string) func() error {
	return func() error {
		set, err := d.cluster.Node(name).Set(d.ctx, Sets, demoKey)
		if err != nil {
			return err
		}
		d.Say("  %s reads %v\n", name, set.Elements)
		if !slices.Equal(set.Elements, want) {
			return fmt.Errorf("%w: %s should read %v", ErrBroken, name, want)
		}
		return nil
	}
}
