package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/tidemark-project/tidemark/bench/internal/study"
	"github.com/tidemark-project/tidemark/bench/internal/workload"
)

// A figure has one log-log panel for each shape.
type figure struct {
	file, scope, xLabel, yLabel string
	// point places a result on a named curve, or leaves it out with the name "".
	point func(study.Result) (curve string, x, y int)
	// expected adds d log(n/d) beside each curve, dashed.
	expected bool
}

func figures(results []study.Result) []figure {
	var fanouts []int
	n := 0
	for _, r := range results {
		fanouts, n = append(fanouts, r.Fanout), max(n, r.N)
	}
	fanout := study.MainFanout(fanouts)
	atFanout, atN := fmt.Sprintf("fan-out %d", fanout), fmt.Sprintf("n = %d", n)
	name := func(wanted bool, format string, value int) string {
		if !wanted {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	pulled := func(r study.Result) string {
		if r.RoundTrips == 0 || r.N != n || r.Fanout != fanout {
			return ""
		}
		return r.Method
	}
	return []figure{
		{"pages", atFanout, "d", "pages pulled; dashed: d log(n/d)", func(r study.Result) (string, int, int) {
			return name(r.Method == study.PagePull.Name && r.Fanout == fanout, "n = %d", r.N), r.D, r.Pages
		}, true},
		{"diff-time", atFanout, "n", "CPU time of a diff in memory (ns)", func(r study.Result) (string, int, int) {
			return name(r.Method == study.Diff.Name && r.Fanout == fanout, "d = %d", r.D), r.N, r.Nanos
		}, false},
		{"overhead", atN + ", " + atFanout, "d", "bytes beyond the missing operations", func(r study.Result) (string, int, int) {
			return pulled(r), r.D, r.Overhead()
		}, false},
		{"round-trips", atN + ", " + atFanout, "d", "round trips", func(r study.Result) (string, int, int) {
			return pulled(r), r.D, r.RoundTrips
		}, false},
		{"fanout-bytes", atN, "fan-out", "bytes of a page pull", func(r study.Result) (string, int, int) {
			return name(r.Method == study.PagePull.Name && r.N == n, "d = %d", r.D), r.Fanout, r.Bytes
		}, false},
		{"fanout-round-trips", atN, "fan-out", "round trips of a page pull", func(r study.Result) (string, int, int) {
			return name(r.Method == study.PagePull.Name && r.N == n, "d = %d", r.D), r.Fanout, r.RoundTrips
		}, false},
	}
}

// drawFigures writes into dir each figure that the results have a point for.
func drawFigures(results []study.Result, dir string) error {
	const width, height, pad = 4.4 * vg.Inch, 4 * vg.Inch, vg.Inch / 8
	for _, f := range figures(results) {
		var panels []*plot.Plot
		for _, shape := range workload.Shapes {
			if curves := f.curves(results, shape); len(curves) > 0 {
				panel, err := f.panel(shape, curves)
				if err != nil {
					return err
				}
				panels = append(panels, panel)
			}
		}
		if len(panels) == 0 {
			continue
		}
		tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 2 * pad, PadLeft: pad, PadRight: 2 * pad, PadTop: pad, PadBottom: pad}
		canvas := vgsvg.New(width*vg.Length(len(panels)), height)
		for i, tile := range plot.Align([][]*plot.Plot{panels}, tiles, draw.New(canvas))[0] {
			panels[i].Draw(tile)
		}
		var svg bytes.Buffer
		if _, err := canvas.WriteTo(&svg); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, f.file+".svg"), svg.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

type curve struct {
	name               string
	measured, expected plotter.XYs
}

func (f figure) curves(results []study.Result, shape workload.Shape) (curves []curve) {
	for _, r := range results {
		name, x, y := f.point(r)
		if name == "" || r.Shape != shape || y <= 0 {
			continue
		}
		i := slices.IndexFunc(curves, func(c curve) bool { return c.name == name })
		if i < 0 {
			i = len(curves)
			curves = append(curves, curve{name: name})
		}
		curves[i].measured = append(curves[i].measured, plotter.XY{X: float64(x), Y: float64(y)})
		curves[i].expected = append(curves[i].expected, plotter.XY{X: float64(x), Y: r.ExpectedPages()})
	}
	for _, c := range curves {
		for _, points := range []plotter.XYs{c.measured, c.expected} {
			slices.SortFunc(points, func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
		}
	}
	return curves
}

func (f figure) panel(shape workload.Shape, curves []curve) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = fmt.Sprintf("%s, %s", shape, f.scope), f.xLabel, f.yLabel
	p.Legend.Top, p.Legend.Left, p.Legend.TextStyle.Font.Size = true, true, 9
	var xTicks plot.ConstantTicks
	for i, c := range curves {
		line, marks, err := plotter.NewLinePoints(c.measured)
		if err != nil {
			return nil, err
		}
		line.Color = plotutil.DarkColors[i%len(plotutil.DarkColors)]
		marks.Color, marks.Shape = line.Color, plotutil.Shape(i)
		p.Add(line, marks)
		p.Legend.Add(c.name, line, marks)
		if f.expected {
			dashed := *line
			dashed.XYs, dashed.Dashes = c.expected, plotutil.Dashes(2)
			p.Add(&dashed)
		}
		for _, point := range c.measured {
			if tick := (plot.Tick{Value: point.X, Label: fmt.Sprintf("%g", point.X)}); !slices.Contains(xTicks, tick) {
				xTicks = append(xTicks, tick)
			}
		}
	}
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, xTicks
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	// Add margins, so that an axis with a single point still has a range.
	p.X.Min, p.X.Max = p.X.Min/1.3, p.X.Max*1.3
	p.Y.Min = math.Pow(10, math.Floor(math.Log10(p.Y.Min)))
	p.Y.Max *= 2
	return p, nil
}
