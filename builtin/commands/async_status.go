package commands

import troupe "github.com/troupe/troupe/sdk/go"

var asyncStatus = troupe.Plugin{
	Name:  "async_status",
	Needs: []troupe.Capability{troupe.TargetExec},
	Doc: troupe.Doc{
		Summary: "Get the state or the result of an async job",
		Description: "A job belongs to the user who started it, so become must be the same. " +
			"An unknown job fails as started and finished, which ends an until loop.",
		Examples: "- async_status:\n    jid: \"{{ job.ansible_job_id }}\"\n  register: result\n  until: result is finished\n  retries: 30\n",
		Returns: []troupe.Return{
			{Name: "ansible_job_id", Type: "str", Description: "The job's id."},
			{Name: "started", Type: "bool", Description: "Whether the job has started."},
			{Name: "finished", Type: "bool", Description: "Whether it has finished. If so, its own result is here too."},
			{Name: "results_file", Type: "str", Description: "The job's file on the host."},
			{Name: "erased", Type: "str", Description: "The file that cleanup removed."},
		},
	},
	Options: []troupe.Option{
		{Name: "jid", Required: true, Description: "The job's id."},
		{Name: "mode", Choices: []any{"status", "cleanup"}, Default: "status", Description: "cleanup removes the job's file, and kills nothing."},
	},
	CheckMode: troupe.CheckFull,
	Action:    reportJob,
}

func reportJob(r *troupe.Request) (*troupe.Map, error) {
	id := r.Args.String("jid")
	result := troupe.MapOf("started", false, "finished", false, "stdout", "", "stderr", "", "ansible_job_id", id)
	var found bool
	if r.Args.String("mode") == "cleanup" {
		path, removed, err := r.Target().RemoveJob(id)
		if err != nil {
			return nil, err
		}
		found = removed
		result.Set("erased", path)
	} else {
		path, status, err := r.Target().JobStatus(id)
		if err != nil {
			return nil, err
		}
		found = status != nil
		result.Set("results_file", path).Update(status)
	}
	if !found {
		return result.Set("started", true).Set("finished", true), troupe.Fail("could not find job")
	}
	return result, nil
}
