module github.com/tidemark-project/tidemark/examples/fencing

go 1.26.0

require (
	github.com/stretchr/testify v1.12.1
	github.com/tidemark-project/tidemark v0.0.0
)

require (
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/zeebo/xxh3 v1.2.1 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/tidemark-project/tidemark => ../..
