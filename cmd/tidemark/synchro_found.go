package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
)

func init() {
	registerUnder("synchro", synchroInitCommand)
	registerUnder("synchro", synchroRecoverCommand)
}

// directoryFlags name a node that is not running.
type directoryFlags struct {
	Name string `json:"name"`
	Data string `json:"data"`
}

func (f *directoryFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Name, "name", "", "the node's `NAME`")
	cmd.Flags().StringVar(&f.Data, "data", "", "its data `DIR`")
	_ = errors.Join(cmd.MarkFlagRequired("name"), cmd.MarkFlagRequired("data")) // both exist
}

func synchroInitCommand(a *app) *cobra.Command {
	var f directoryFlags
	cmd := &cobra.Command{
		Use:   "init --name NAME --data DIR",
		Short: "Found a cluster with one leader, once",
		Long: `Prepare the directory of a new cluster's first node, which "synchro node" then starts.

Run it once, and never from a script that starts the node: after a lost disk,
that would found a second cluster. Every other node gives --join instead.`,
		Example: `  tidemark synchro init --name a --data a.data`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := datadir.Init(f.Data, f.Name); err != nil {
				return err
			}
			a.Printf("%s founds a cluster when it starts on %s\n", f.Name, f.Data)
			return a.Emit(f)
		},
	}
	f.addTo(cmd)
	return cmd
}

func synchroRecoverCommand(a *app) *cobra.Command {
	var f directoryFlags
	var force bool
	cmd := &cobra.Command{
		Use:   "recover --name NAME --data DIR [--force]",
		Short: "Found a new cluster on a survivor's data, when the quorum is lost for good",
		Long: `Found a new cluster on the data of a stopped node, when the old one has lost its quorum for good.

Writes that this node never received are lost. So stop all members, run this on
each without --force, and pick the one with the greatest last term, and then the
greatest last row. With --force, its next start makes it the leader and only
member of a new cluster. Empty the directories of the others, and have them join.`,
		Example: `  tidemark synchro recover --name a --data a.data
  tidemark synchro recover --name a --data a.data --force`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := datadir.Recover(cmd.Context(), f.Data, f.Name, force)
			if err != nil {
				return err
			}
			a.Printf("%s: last term %d, last row %d, %d keys, %d members\n", s.Name, s.LastTerm, s.LastRow, s.Keys, len(s.Members))
			if force {
				a.Printf("its next start founds a new cluster on this data\n")
			} else {
				a.Printf("nothing has changed; --force founds a new cluster on this data\n")
			}
			return a.Emit(s)
		},
	}
	f.addTo(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "give up the old cluster, and any write that this node lacks")
	return cmd
}
