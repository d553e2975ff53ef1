package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/tla"
)

// Exit statuses.
const (
	exitHeld       = 0
	exitFault      = 1
	exitBadInput   = 2
	exitIncomplete = 3
)

// A command returns one of these once it has printed its results. Wrapping one
// adds a message. Any other error is bad input.
var (
	errFault      = errors.New("the check found a fault")
	errIncomplete = errors.New("stopped before the check finished")
)

// app is what all commands share. Its flags are set by the time one runs.
type app struct {
	stdout, stderr io.Writer
	json           bool
	specDir        string
}

type registration struct {
	group string
	build func(*app) *cobra.Command
}

var (
	registrations []registration
	groups        = map[string]string{
		"trace":   "Check and draw traces of an implementation",
		"synchro": "Run and study the leader-based log",
		"history": "Record and check what clients saw",
	}
)

// register adds a command at the top level.
func register(build func(*app) *cobra.Command) { registerUnder("", build) }

// registerUnder adds a command to one of the groups, as in "tidemark trace check".
func registerUnder(group string, build func(*app) *cobra.Command) {
	registrations = append(registrations, registration{group, build})
}

// run executes a command line and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := (&app{stdout: stdout, stderr: stderr}).rootCommand()
	root.SetArgs(args)
	return exitStatus(root.ExecuteContext(ctx), stderr)
}

// exitStatus prints what a command's error has to say, and returns its status.
func exitStatus(err error, stderr io.Writer) int {
	if errors.Is(err, context.Canceled) && !errors.Is(err, errFault) {
		err = errIncomplete
	}
	if err != nil && err.Error() != errFault.Error() {
		fmt.Fprintln(stderr, "tidemark:", err)
	}
	switch {
	case err == nil:
		return exitHeld
	case errors.Is(err, errFault):
		return exitFault
	case errors.Is(err, errIncomplete):
		return exitIncomplete
	default:
		return exitBadInput
	}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tidemark",
		Short: "Model-check, simulate and run replicas that must converge",
		Long: `Tidemark model-checks, simulates and runs replicas that must converge.

Commands exit with 0 on success, 1 after finding a fault, 2 when their input or
flags are wrong, and 3 when they are stopped early.`,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.checkSpecDir() },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON object per line")
	root.PersistentFlags().StringVar(&a.specDir, "spec", "", "read the specifications from `DIR`, not the built-in copy")

	parents := map[string]*cobra.Command{"": root}
	for _, r := range registrations {
		if parents[r.group] == nil {
			parents[r.group] = groupCommand(r.group)
			root.AddCommand(parents[r.group])
		}
		parents[r.group].AddCommand(r.build(a))
	}
	return root
}

// groupCommand is runnable only so that cobra refuses an unknown subcommand.
func groupCommand(name string) *cobra.Command {
	return &cobra.Command{
		Use:   name,
		Short: groups[name],
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}

func (a *app) checkSpecDir() error {
	if a.specDir == "" {
		return nil
	}
	if _, err := os.ReadDir(a.specDir); err != nil {
		return fmt.Errorf("--spec: %w", err)
	}
	return nil
}

// specs returns the specifications: the built-in ones, or those of --spec.
func (a *app) specs() fs.FS {
	if a.specDir == "" {
		return tla.Files
	}
	return os.DirFS(a.specDir)
}

// withTimeout applies a --timeout flag, for which zero means none.
func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}
