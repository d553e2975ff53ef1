// Package child keeps the programs that the toolkit starts from outliving it.
package child
