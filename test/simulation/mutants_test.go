package simulation

// mutant is the source with one rule broken. Rule is the number of a safety rule, or zero for a
// mutant that only shows that one of the simulation's checks can fail.
type mutant struct {
	rule  int
	name  string
	edits []edit
}

// edit replaces text that occurs exactly once in a file, whose path is from the module's root.
type edit struct{ file, old, new string }

var mutants = []mutant{
	{1, "a live lease acknowledges the message", []edit{
		{"internal/engine/executor/process.go", "j.wait = r.Lease().Until.Time().Sub(now)", "j.settled = true"},
	}},
	{1, "a purged id is free while another sweep may be at it", []edit{
		{"internal/store/records.go", "const purgedFor = time.Hour", "const purgedFor = 0"},
	}},
	{2, "a write proves no ownership", []edit{
		{"internal/store/records.go", "Swap(head, r.Token())", `{Item: head, IfAbsent: r.Token() == ""}`},
	}},
	{2, "a repeated write does not recognise itself", []edit{
		{"internal/store/items.go", "conflict.Current.Token == writes[0].Item.Token", "false"},
	}},
	{3, "a crash spends no attempt", []edit{
		{"internal/core/operation/decide.go", "r.Capture(w, f, act)", "r.capture(f, act); r.data.Recovery.BudgetStart = act.At"},
	}},
	{4, "a later refusal clears an unknown effect", []edit{
		{"internal/engine/executor/reconcile.go", "// Even a clear refusal",
			"if in.classifyCall(err, true).Family != failure.FamilyUnknown {\n" +
				"settlement.Answer(step, operation.Answer{Finding: operation.Absent}, in.env.Act(by))\nreturn nil\n}\n//"},
	}},
	{4, "the HTTP client follows redirects", []edit{
		{"internal/engine/httpcall/sendonce/sendonce.go", "func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }", "nil"},
	}},
	{4, "a lookup URL's error counts as absent", []edit{
		{"internal/engine/lookup/read.go", "reply.Status == http.StatusNotFound", "reply.Status >= http.StatusBadRequest"},
	}},
	{4, "every reported failure counts as not done", []edit{
		{"internal/engine/kind/http/outcome.go", "f.Latest && o.NothingHappened &&", "f.Latest &&"},
	}},
	{4, "a repeated report of a failure counts for a later delivery", []edit{
		{"internal/engine/kind/http/outcome.go", "case o.Delivery != 0 && o.Delivery != box.Deliveries:", "case false:"},
		{"internal/engine/kind/http/outcome.go", "Latest: o.Delivery != 0 || box.Deliveries == 1", "Latest: true"},
	}},
	{4, "a dead letter with no cause counts as not done", []edit{
		{"internal/engine/kind/adopt/cause.go", "if w.Adopt.Idempotent {", "if true {"},
		{"internal/engine/kind/adopt/cause.go", "!reported.covers(e)", "!reported.covers(e) && f.Code != operation.CodeNoCause"},
	}},
	{4, "a consumer's refusal counts for a later replay", []edit{
		{"internal/engine/kind/adopt/trace.go", "sentAt.Before(earlier.Since)", "false"},
	}},
	{5, "an adopted replay is sent after its deadline", []edit{
		{"internal/engine/kind/adopt/replay.go", "left := deadline.Sub(env.Now())", "left := time.Second"},
	}},
	{5, "an HTTP lookup does not wait for the target's work", []edit{
		{"internal/engine/kind/http/http.go", "max(settings.Settle, settings.Evidence.Within)", "settings.Settle"},
	}},
	{5, "an HTTP request is resent under another key", []edit{
		{"internal/engine/kind/http/target.go", "r.Header.Set(KeyHeader, key)",
			"if t.settings.DedupWindow > 0 {\nkey += t.env.NewToken()\n}\nr.Header.Set(KeyHeader, key)"},
	}},
	{5, "an HTTP request is sent after its deadline", []edit{
		{"internal/engine/httpcall/client.go", "left := r.SendBy.Sub(c.Env.Now())", "left := max(time.Second, r.SendBy.Sub(c.Env.Now()))"},
	}},
	{5, "a lookup does not wait for the settle time", []edit{
		{"internal/engine/executor/effect.go", "operation.MillisOf(deadline.Add(e.Settle))", "operation.MillisOf(deadline)"},
	}},
	{5, "a request is resent after the deduplication window", []edit{
		{"internal/core/operation/lookup.go", "by.Before(step.Effect.ResendUntil.Time())", "step.Effect.ResendUntil != 0"},
	}},
	{5, "a request is sent after its deadline", []edit{
		{"internal/engine/executor/guard.go", "left := deadline.Sub(x.env.Now())", "left := max(time.Second, deadline.Sub(x.env.Now()))"},
	}},
	{6, "a verdict need not name the revision it saw", []edit{
		{"internal/operator/operator.go", "t.Revision != 0 && t.Revision != r.Revision()", "false"},
	}},
	{6, "an operator may act under a live lease", []edit{
		{"internal/operator/operator.go", "case r.Leased(o.env.Now()):", "case false:"},
		{"internal/operator/allowed.go", "now.Before(d.LeasedUntil)", "false"},
	}},
	{7, "a waiting retry has no due time", []edit{
		{"internal/store/dossier.go", "!due.IsZero() {", "!due.IsZero() && r.State() != operation.RetryWait {"},
	}},
	{7, "the sweeper reuses a deduplication id", []edit{
		{"internal/store/reference.go", "DedupID: e.NewToken()", "DedupID: operation.Digest(string(r.Handle()))"},
	}},
	{8, "any message runs a ready operation", []edit{
		{"internal/engine/executor/process.go", "r.Grant() != operation.NoGrant && j.reference != nil && j.reference.Generation == r.Generation()", "true"},
	}},
	{9, "the worker puts its own retry on the queue", []edit{
		{"internal/engine/executor/process.go", "j.settled = !inPlace",
			"if j.settled = !inPlace; retry && !inPlace {\n_ = in.env.SendReference(in.ctx, port.WorkQueue(r.Workflow()), r)\n}"},
	}},
	{10, "a record is not claimed as it starts", []edit{
		{"internal/engine/executor/process.go", "definition.OnlyEffect && !r.Stored()", "true"},
	}},
	{10, "a crash's suspect does not run alone", []edit{
		{"internal/engine/executor/process.go", "case !j.alone &&", "case false &&"},
	}},
	{11, "an operation completes with an effect unmet", []edit{
		{"internal/engine/executor/attempt.go", "unmet := a.unmet(); len(unmet) > 0", "unmet := a.unmet(); false"},
	}},
	{11, "a renamed effect is sent beside the old one", []edit{
		{"internal/engine/executor/effect.go", "err != nil || len(unmet) == 0", "true"},
	}},
	{11, "an unanswered undo counts as not done", []edit{
		{"internal/engine/executor/undo.go", "f.Family == failure.FamilyUnknown &&", "f.Family == failure.FamilyUnknown && false &&"},
	}},
	{12, "an operation runs ahead of its group's head", []edit{
		{"internal/engine/executor/process.go", "if first != nil {", "if first != nil && r.Stored() && r.HasDossier() {"},
	}},
	{12, "a FIFO queue dead-letters as soon as a standard one", []edit{
		{"internal/core/config/workflow.go", "if !w.FIFO() {", "if true {"},
	}},
	{13, "any 2xx counts as done", []edit{
		{"internal/engine/httpcall/client.go", "failed := reply.Failure(); failed != nil {", "failed := reply.Failure(); failed != nil && reply.Status/100 != 2 {"},
	}},
	{13, "a suspect answer counts as not done", []edit{
		{"internal/engine/httpcall/reply.go", "// The advice comes first,", "failed.Family = failure.FamilyTemporary\n//"},
	}},
	{13, "an answer that is too long is judged by its start", []edit{
		{"internal/engine/httpcall/client.go", "io.LimitReader(response.Body, maxReply+1)", "io.LimitReader(response.Body, maxReply)"},
	}},
	{13, "a test of success that passes an outage is believed", []edit{
		{"internal/engine/httpcall/reply.go", "r.Status/100 == 2 || r.Discerns(test)", "true"},
	}},
	{13, "an empty list counts as a record", []edit{
		{"internal/engine/lookup/read.go", "records, more := match.Records(body)", "records, more := []any{body}, false"},
	}},
	{13, "an undo is not confirmed", []edit{
		{"internal/engine/kind/http/undo.go", "err != nil || confirm == nil", "true"},
	}},
	{14, "absent counts from a lookup that finds nothing", []edit{
		{"internal/engine/lookup/lookup.go", "err = l.findsKnownWork(ctx, q); err == nil", "false"},
	}},
	{14, "absent counts when there is no witness", []edit{
		{"internal/engine/lookup/trial.go", "missed := false", "missed := false\nif err == nil && len(witnesses) == 0 {\nreturn nil\n}"},
	}},
	{14, "a find counts from a lookup that finds everything", []edit{
		{"internal/engine/lookup/trial.go", "if !answer.identified {", "if false {"},
	}},
	{14, "an effect is judged at a new address", []edit{
		{"internal/engine/executor/guard.go", "case address != step.Effect.Address:", "case address != step.Effect.Address && false:"},
	}},
	{15, "a consumer's last refusal counts for every delivery", []edit{
		{"internal/engine/kind/adopt/cause.go", "if !refused[delivery] {", "if len(c.Refusals) == 0 && e.Cause == nil {"},
	}},
	{15, "a logged refusal counts as not done", []edit{
		{"internal/engine/kind/adopt/logs.go", "r.Explained(asCauseOnly(f, r.OwnFailure()))", "r.SetStep(effect(k.workflow, operation.EffectAbsent, act.At))\nr.Quarantine(f, act)"},
	}},
	{15, "a rescue's evidence counts for a later replay", []edit{
		{"internal/operator/dlq/plan.go", `case o.Evidence != "" &&`, "case false &&"},
	}},
	{15, "a captured failure is retried on its last try", []edit{
		{"internal/engine/capture/dossier.go", "if c.report.effect &&", "if false &&"},
	}},

	{0, "a rescue removes a dead letter whose replay failed", []edit{
		{"internal/engine/kind/adopt/replay.go", "if err != nil || sendErr != nil {", "if err != nil {"},
	}},
	{0, "a rescue sends a dead letter that it no longer holds", []edit{
		{"internal/operator/dlq/custody.go", "return c.held.Holds(messageID) &&", "return"},
	}},
	{0, "a rescue forgets what it sent before a kill", []edit{
		{"internal/operator/dlq/rescue.go", "p.accepted || adopt.Accepted(record)", "false"},
	}},
	{0, "a corrected id is not taken", []edit{
		{"internal/store/alias.go", "range r.NewAliases()", "range r.NewAliases()[:0]"},
	}},
	{0, "a corrected message closes before its items are stored", []edit{
		{"internal/operator/split.go", "if err != nil {\n\t\treturn nil, fmt.Errorf(\"not all", "if false {\n\t\treturn nil, fmt.Errorf(\"not all"},
	}},
	{1, "a wait lets its message go and keeps no payload", []edit{
		{"internal/engine/intake/kept.go", "r.Keep(kept)", "_ = kept"},
	}},
	{7, "the sweeper ends no wait", []edit{
		{"internal/engine/sweeper/due.go", "errors.Join(err, s.wakeDue(ctx))", "errors.Join(err)"},
	}},
	{7, "a signal that comes under a lease wakes nobody", []edit{
		{"internal/engine/executor/suspend.go", "came && r.Wake(", "came && false && r.Wake("},
	}},
	{7, "only a signal's message wakes its operation", []edit{
		{"internal/engine/signal/signal.go", "!awaited || !r.Wake(now, true)", "!awaited"},
	}},
	{0, "a second signal replaces the first", []edit{
		{"internal/engine/signal/signal.go", "case first.Exists():", "case false:"},
	}},
	{0, "a wait runs out beside its signal", []edit{
		{"internal/engine/executor/wait.go", "first := !s.Exists()", "first := true"},
	}},
	{0, "a sleep ends at once", []edit{
		{"internal/engine/executor/wait.go", "if !w.over() {", "if false {"},
	}},
	{0, "a Map ends before its items", []edit{
		{"internal/engine/executor/items.go", "err == nil && !pending && ", "_ = pending; err == nil && "},
	}},
	{0, "an item that dies with its parent gets no dossier", []edit{
		{"internal/engine/intake/items.go", "return !s.Wait.Items.IsZero()", "return false"},
	}},
	{0, "a firing is named by when it is sent", []edit{
		{"internal/engine/sweeper/schedules.go", "firingMessage(sweep.Workflow, at, c.Input)", "firingMessage(sweep.Workflow, at.Add(sweep.Now.Sub(at).Round(time.Minute)), c.Input)"},
	}},
	{0, "a firing counts as sent when the queue refused it", []edit{
		{"internal/engine/sweeper/schedules.go", "failed = err\n", "failed, sent = err, append(sent, times[i])\n"},
	}},
	{0, "a firing that missed its minute is skipped", []edit{
		{"internal/core/schedule/cursor.go", "s.Now.Sub(at) > settings.CatchUp.Std()", "s.Now.Sub(at) > time.Minute"},
	}},
	{16, "a run takes what its preview did not show", []edit{
		{"internal/engine/redrive/eligible.go", "return shown\n", "return shown || true\n"},
	}},
	{16, "a bulk action ignores what has changed", []edit{
		{"internal/operator/operator.go", `, t.Mark != "" && t.Mark != o.markOf(r):`, ":"},
	}},
	{0, "a saved step runs again", []edit{
		{"internal/engine/executor/step.go", "saved.Status == operation.StepDone && saved.InputHash == c.inputHash", "false"},
	}},
	{0, "an error's echo of the input is kept", []edit{
		{"internal/core/operation/failure.go", "failure.Redact(e.Message, content...)", "failure.Redact(e.Message)"},
	}},
	{0, "a target's echo of a secret is kept", []edit{
		{"internal/engine/httpcall/secrets.go", "if len(s.values) == 0 {", "if true {"},
	}},
	{0, "a purge leaves the content", []edit{
		{"internal/store/records.go", "err := s.DeleteContent(ctx, r.Handle())", "err := ctx.Err()"},
	}},
	{0, "a run watches only one page at a time", []edit{
		{"internal/engine/redrive/page.go", "!slices.Contains(d.run.OpenPages, s.page.Number)", "slices.Equal(d.run.OpenPages, nil)"},
	}},
	{0, "a budget has no end", []edit{
		{"internal/core/operation/budget.go", "case tries >= budget.Attempts:", "case false:"},
	}},
	{0, "a quarantined operation goes straight to replay", []edit{
		{"internal/core/operation/state.go", "{Corrected, NeedsReconciliation, Abandoned}", "{Corrected, NeedsReconciliation, Abandoned, ReplayReady}"},
		{"internal/core/operation/correct.go", "r.Move(Corrected, act, correction.Note)", "r.Move(ReplayReady, act, correction.Note)"},
	}},
	{0, "a run counts an abandoned operation as completed", []edit{
		{"internal/engine/redrive/page.go", "d.move(s, abandoned)", "d.move(s, completed)"},
	}},
	{0, "a change of owner leaves the counters alone", []edit{
		{"internal/store/tally.go", "if before == after &&", "if before.State == after.State &&"},
	}},
	{0, "readers go by the setting, not the most shards ever used", []edit{
		{"internal/store/shards.go", "max(config.MinShards, stored.Value.Shards)", "min(max(config.MinShards, stored.Value.Shards), s.env.Config.Shards)"},
	}},
	{0, "the sweeper sends nothing", []edit{
		{"internal/engine/kind/code/due.go", "port.WorkQueue(r.Workflow())", "port.DeadLetterQueue(r.Workflow())"},
		{"internal/engine/kind/code/due.go", "r.Resent(", "r.SetDue("},
	}},
}
