package console

import (
	"fmt"
	"math"
	"strings"

	"github.com/reprise/reprise/internal/engine/redrive"
)

// chart is stacked bars, measured in percent so that it fits any width and its text keeps its size.
type chart struct {
	Title  string
	Bars   []bar
	Ticks  []tick
	Legend []series
}

type series struct {
	Class, Label string
	Total        int64
}

type tick struct{ Y, Label string }

type bar struct {
	X, Width, Middle string
	// Label and Sublabel go under the bar, and Minor ones are dropped on a narrow screen.
	Label, Sublabel, Tip string
	Minor                bool
	Boxes                []box
}

// box is a rectangle of a bar, whose Start and Length run along it.
type box struct{ Class, Start, Length string }

// column is a bar's data, with a value for each series.
type column struct {
	name, label, sublabel string
	values                []int64
}

const (
	maxLabels = 8
	// minSlots keeps a few bars from growing as wide as the chart.
	minSlots = 6
)

func share(part, whole float64) string { return fmt.Sprintf("%.2f%%", 100*part/whole) }

// newChart returns nil if there is nothing to draw.
func newChart(title string, legend []series, columns []column) *chart {
	var tallest int64
	for _, col := range columns {
		var sum int64
		for i, value := range col.values {
			sum += value
			legend[i].Total += value
		}
		tallest = max(tallest, sum)
	}
	if tallest == 0 {
		return nil
	}
	step := tickStep(tallest)
	top := (tallest + step - 1) / step * step
	c := &chart{Title: title, Legend: legend}
	for value := int64(0); value <= top; value += step {
		c.Ticks = append(c.Ticks, tick{share(float64(top-value), float64(top)), number(value)})
	}
	slots, every := float64(max(len(columns), minSlots)), (len(columns)+maxLabels-1)/maxLabels
	for i, col := range columns {
		b := bar{X: share(float64(i)+0.16, slots), Width: share(0.68, slots), Middle: share(float64(i)+0.5, slots)}
		if i%every == 0 {
			b.Label, b.Sublabel, b.Minor = col.label, col.sublabel, len(columns) > minSlots && i/every%2 == 1
		}
		tip, above := []string{col.name}, top
		for j, value := range col.values {
			if value > 0 {
				above -= value
				b.Boxes = append(b.Boxes, box{legend[j].Class, share(float64(above), float64(top)), share(float64(value), float64(top))})
				tip = append(tip, legend[j].Label+": "+number(value))
			}
		}
		b.Tip = strings.Join(tip, "\n")
		c.Bars = append(c.Bars, b)
	}
	return c
}

// tickStep is the round number that divides the axis into at most four parts.
func tickStep(tallest int64) int64 {
	for power := 0; ; power++ {
		for _, digit := range []int64{1, 2, 5} {
			if step := digit * int64(math.Pow10(power)); 4*step >= tallest {
				return step
			}
		}
	}
}

func ramp(stages []redrive.Stage) *chart {
	columns := make([]column, len(stages))
	for i, s := range stages {
		name := fmt.Sprint("Stage ", s.Number)
		columns[i] = column{name, fmt.Sprint("#", s.Number), rate(s.Rate), []int64{
			int64(s.Completed), int64(s.FailedAgain), int64(s.Abandoned), int64(max(0, s.Sent+s.Rejected-s.Completed-s.FailedAgain-s.Abandoned)),
		}}
	}
	return newChart("Attempts by stage", []series{
		{Class: "completed", Label: "Completed"}, {Class: "failed", Label: "Failed attempts"},
		{Class: "abandoned", Label: "Abandoned"}, {Class: "running", Label: "No outcome yet"},
	}, columns)
}

// plannedRamp draws stages that are alike as one bar.
func plannedRamp(stages []redrive.PlannedStage) *chart {
	columns, first := make([]column, len(stages)), 1
	for i, s := range stages {
		numbers := fmt.Sprint(first)
		if s.Times > 1 {
			numbers += fmt.Sprint("–", first+s.Times-1)
		}
		columns[i] = column{"Stage " + numbers, "#" + numbers, rate(s.Rate), []int64{int64(s.Size)}}
		first += s.Times
	}
	c := newChart("Planned size and rate of each stage", []series{{Class: "running", Label: "Operations"}}, columns)
	if c != nil {
		c.Legend = nil
	}
	return c
}

// progress is a run's counts along one bar.
func progress(run redrive.Report) []box {
	var boxes []box
	whole, start := float64(run.Initial), 0
	for i, n := range []int{run.Completed, run.FailedAgain, run.Abandoned, run.InFlight} {
		if n > 0 {
			class := []string{"completed", "failed", "abandoned", "running"}[i]
			boxes = append(boxes, box{class, share(float64(start), whole), share(float64(n), whole)})
			start += n
		}
	}
	return boxes
}
