package cli

import "github.com/spf13/cobra"

func (a *App) traceReferenceCommand() *cobra.Command {
	var library []string
	cmd := &cobra.Command{
		Use:   "reference SPEC",
		Short: "List the actions, arguments and fields that a trace can use",
		Long:  `Reference prints, as Markdown, what the author of a trace must know of a specification.`,
		Example: `  tidemark trace reference Convergence
  tidemark trace reference Lease --spec specs`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			checker, err := a.traceChecker(library)
			if err != nil {
				return err
			}
			text, err := checker.Reference(args[0])
			if err != nil {
				return err
			}
			a.Printf("%s", text)
			return a.Emit(struct {
				Spec     string `json:"spec"`
				Markdown string `json:"markdown"`
			}{args[0], text})
		},
	}
	cmd.Flags().StringArrayVar(&library, "library", nil, "also look for modules in `DIR`")
	return cmd
}
