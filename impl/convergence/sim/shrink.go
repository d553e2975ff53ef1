package sim

import "slices"

// Shrink removes commands for as long as the script still fails.
func Shrink(script Script, fails func(Script) bool) Script {
	for size := len(script.Commands) / 2; size > 0; {
		before := len(script.Commands)
		for end := before; end-size >= 1; end -= size {
			shorter := Script{script.Name, slices.Delete(slices.Clone(script.Commands), end-size, end)}
			for i := range shorter.Commands {
				shorter.Commands[i].Line = i + 1
			}
			if fails(shorter) {
				script = shorter
			}
		}
		if size > 1 || len(script.Commands) == before {
			size /= 2
		}
	}
	return script
}
