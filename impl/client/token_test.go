package client_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/client"
)

func TestTokenIsNeverPrinted(t *testing.T) {
	c, err := client.New("http://user:hunter2@127.0.0.1:8001", "hunter2", nil)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v %s", c, c, c, c.URL()), "hunter2")
}
