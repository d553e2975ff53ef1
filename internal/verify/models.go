package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue"
)

func quickModels(specs fs.FS) runFunc {
	return func(ctx context.Context, progress func(string)) (finding Finding, err error) {
		models, err := catalogue.Models(specs, catalogue.Quick)
		if err != nil || len(models) == 0 {
			return finding, cmp.Or(err, errors.New("the quick tier has no models"))
		}
		var passing, failing int
		var states int64
		for _, m := range models {
			progress(m.Name)
			result, err := m.Run(ctx, check.Options{Progress: func(int64) { progress(m.Name) }})
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return finding, err
			}
			switch fault := m.Judge(result); {
			case fault != nil:
				finding.Faults = append(finding.Faults, fmt.Sprintf("tidemark check %s: %v", m.Name, fault))
			case result.Verdict == catalogue.OK:
				passing++
				states += result.States
			default:
				failing++
			}
		}
		finding.Covered = fmt.Sprintf("%d hold (%d states), %d fail as they should", passing, states, failing)
		return finding, nil
	}
}
