package db

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

// An error that leaves the outcome in doubt makes callers retry, which would count an increment twice.
func TestCancellingCastsNoDoubtOnAnAcknowledgedWrite(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 100 {
		o := Outcome{acknowledged: make(chan error, 1)}
		o.acknowledged <- nil
		o.await(ctx)
		require.NoError(t, o.Err)
	}
}
