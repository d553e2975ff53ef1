package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/impl/client"
)

func init() { register(statusCommand) }

func statusCommand(a *app) *cobra.Command {
	var c credentials
	cmd := &cobra.Command{
		Use:   "status [ADDR...]",
		Short: "Say whether nodes have converged, who is behind, and who holds compaction back",
		Long: `Compare the nodes whose APIs are at these addresses (default ` + defaultAPIAddress + `).

Give --token-file once for all of them, or once for each, in their order. The exit status
is 0 if they have converged, 1 if not, and 3 if one did not answer or only one member was
given. Nodes that are taking writes are always a little apart.`,
	}
	c.addFlags(cmd)
	wait := cmd.Flags().Duration("wait", 0, "keep asking for this long, until they have converged")
	cmd.RunE = func(cmd *cobra.Command, addresses []string) error {
		if len(addresses) == 0 {
			addresses = []string{defaultAPIAddress}
		}
		nodes, err := c.connect(addresses...)
		if err != nil {
			return err
		}
		survey, err := client.AwaitConvergence(cmd.Context(), nodes, *wait)
		if err != nil {
			return err
		}
		a.printSurvey(survey)
		switch err := a.Emit(survey); {
		case err != nil || survey.Converged:
			return err
		case len(survey.Unreachable) > 0:
			return fmt.Errorf("%w: %d of %d nodes did not answer", cli.ErrIncomplete, len(survey.Unreachable), len(nodes))
		case len(survey.Nodes) == 1:
			return fmt.Errorf("%w: give the other members' addresses too", cli.ErrIncomplete)
		}
		return cli.ErrFault
	}
	return cmd
}

func (a *app) printSurvey(s client.Survey) {
	rows := [][]string{{"NODE", "FRONTIER", "BEHIND", "RETAINED", "HOLES", "REPAIRING"}}
	var names []string
	for _, n := range s.Nodes {
		names = append(names, oneLine(n.Name))
		rows = append(rows, []string{oneLine(n.Name), fmt.Sprintf("%.12s", n.FrontierHash), cli.Count(n.Behind), cli.Count(n.Retained), cli.Count(n.Holes), cli.Count(n.Repairing)})
	}
	if len(s.Nodes) > 0 {
		a.Table(rows)
		a.Printf("\n")
	}
	apart := slices.ContainsFunc(s.Nodes, func(n client.Node) bool { return n.FrontierHash != s.Nodes[0].FrontierHash })
	switch {
	case apart:
		a.Printf("Not converged.\n")
	case len(s.Nodes) == 1:
		a.Printf("There is no other node to compare %s with.\n", names[0])
	case s.Converged:
		a.Printf("Converged: %s have applied the same operations, and hold the same contents.\n", strings.Join(names, ", "))
	case len(s.Nodes) > 0:
		a.Printf("Those that answered agree: %s.\n", strings.Join(names, ", "))
	}
	for _, failure := range s.Unreachable {
		a.Printf("There was %s.\n", failure)
	}
	for _, member := range s.Unseen {
		a.Printf("Member %s is not in this comparison.\n", oneLine(member))
	}
	for i, n := range s.Nodes {
		if n.Behind > 0 {
			a.Printf("%s is behind by %s.\n", names[i], operations(n.Behind))
		}
		if n.Repairing > 0 {
			a.Printf("%s is repairing %d of its shards from snapshots.\n", names[i], n.Repairing)
		}
		for _, alarm := range n.Alarms {
			a.Printf("Alarm at %s: %s: %s.\n", names[i], strings.TrimSpace(alarm.Name+" "+alarm.Instance), oneLine(alarm.Detail))
		}
	}
	a.printHoldbacks(s.Holding)
}

func (a *app) printHoldbacks(holding []client.Holdback) {
	for _, h := range holding {
		silence := time.Duration(h.SilentSeconds * float64(time.Second)).Round(100 * time.Millisecond)
		link := fmt.Sprintf("It is connected and last reported %s ago; a second or two of writes is normal.", silence)
		if !h.Connected {
			link = fmt.Sprintf("It is not connected there, and has been silent for %s.", silence)
		}
		a.Printf("%s holds compaction back: %s keeps %s for it. %s\n", oneLine(h.Name), oneLine(h.At), operations(uint64(h.Unconfirmed)), link)
	}
	if len(holding) == 0 {
		a.Printf("Nobody is known to hold compaction back.\n")
	}
}

func operations(n uint64) string {
	if n == 1 {
		return "1 operation"
	}
	return cli.Count(n) + " operations"
}
