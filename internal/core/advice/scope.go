package advice

import "strings"

// Scope is what a command is about: one operation by its ID, a Run, or the dossiers that match the other fields.
// With a Code, the Cause is left out.
type Scope struct{ Workflow, ID, Code, Cause, State, Owner, Run string }

func (s Scope) args(verb string) (args []string) {
	switch {
	case s.ID != "":
		return []string{s.Workflow, Argument(s.ID)}
	case s.Run != "" && strings.HasPrefix(verb, "redrive "):
		return []string{s.Run}
	case s.Code != "":
		s.Cause = ""
	}
	for _, flag := range [][2]string{
		{"--workflow", s.Workflow}, {"--run", s.Run}, {"--code", s.Code}, {"--cause", s.Cause}, {"--state", s.State}, {"--owner", s.Owner},
	} {
		if flag[1] != "" {
			args = append(args, flag[0], ShellWord(flag[1]))
		}
	}
	return args
}

// byCause is the scope of a redrive, which takes filters and no id.
func (s Scope) byCause() Scope {
	s.ID, s.Code = "", ""
	return s
}
