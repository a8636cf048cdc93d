package cli

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

// thenRedrive is the next step after a decision has made dossiers ready. Decided holds their ids by
// workflow, and idsFrom is the file that the command line named, if any.
func thenRedrive(q operator.Query, idsFrom string, decided map[string][]string) advice.Text {
	return onTheSame(advice.Words("replay with "), "redrive start", q, idsFrom, decided)
}

// thenApprove is thenRedrive after a correction, which someone else may have to approve first.
func (a *app) thenApprove(q operator.Query, idsFrom string, decided map[string][]string) advice.Text {
	for workflow := range decided {
		if w := a.operator.Config().Workflows[workflow]; w != nil && w.RequireApproval {
			return onTheSame(advice.Words("before a redrive, have someone else run "), "approve", q, idsFrom, decided)
		}
	}
	return thenRedrive(q, idsFrom, decided)
}

func onTheSame(text advice.Text, verb string, q operator.Query, idsFrom string, decided map[string][]string) advice.Text {
	flags := filterArgs(q.Filter)
	if !byIDs(q, idsFrom) {
		return text.Command(verb, append(flags, flagArg("--ids-from", idsFrom))...)
	}
	for i, workflow := range slices.Sorted(maps.Keys(decided)) {
		file, err := saveIDs(decided[workflow])
		if err != nil {
			return advice.Words("go on with " + verb + ". Their ids could not be saved for it: " + err.Error())
		}
		if i > 0 {
			text = text.Words(" and ")
		}
		text = text.Command(verb, flagArg("--workflow", workflow), flagArg("--ids-from", file))
	}
	return text
}

// byIDs reports whether the same flags could select other dossiers a second time: a correction changes what
// --where finds, the oldest N are others among those that are ready, and a pipe cannot be read again.
func byIDs(q operator.Query, idsFrom string) bool {
	if q.Where != "" || q.Filter.Limit > 0 || idsFrom == "-" {
		return true
	}
	file, err := os.Stat(idsFrom)
	return idsFrom != "" && (err != nil || !file.Mode().IsRegular())
}

func saveIDs(ids []string) (string, error) {
	file, err := os.CreateTemp("", "reprise-ids-*.json")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(json.NewEncoder(file).Encode(ids), file.Close())
}

// filterArgs writes a filter as flags. It leaves out the states, which the decision has just changed.
func filterArgs(f operation.Filter) []string {
	at := func(flag string, t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return flagArg(flag, t.UTC().Format(time.RFC3339Nano))
	}
	args := []string{
		flagArg("--workflow", f.Workflow), flagArg("--cause", f.Cause), flagArg("--family", string(f.Family)), flagArg("--code", f.Code),
		flagArg("--step", f.Step), flagArg("--owner", f.Owner), flagArg("--run", f.Run), at("--since", f.Since), at("--until", f.Until),
		flagArg("--message-id", f.MessageID), at("--sent-since", f.SentSince), at("--sent-until", f.SentUntil),
	}
	for _, pair := range operation.LabelPairs(f.Labels) {
		args = append(args, flagArg("--label", pair))
	}
	return args
}

// flagArg is a flag with its value quoted for a shell, or nothing for an empty value.
func flagArg(flag, value string) string {
	if value == "" {
		return ""
	}
	return flag + " " + advice.ShellWord(value)
}
