package commands

import troupe "github.com/troupe/troupe/sdk/go"

var asyncStop = troupe.Plugin{
	Name:  "async_stop",
	Needs: []troupe.Capability{troupe.TargetExec},
	Doc: troupe.Doc{
		Summary: "Stop an async job",
		Description: "Kills the job's process group, after which async_status shows it as finished and failed. " +
			"A job that has finished is left as it is. A job belongs to the user who started it, so become must be the same. " +
			"Ansible has no such action.",
		Examples: "- async_stop:\n    jid: \"{{ job.ansible_job_id }}\"\n",
		Returns: []troupe.Return{
			{Name: "ansible_job_id", Type: "str", Description: "The job's id."},
			{Name: "results_file", Type: "str", Description: "The job's file on the host."},
		},
	},
	Options:   []troupe.Option{{Name: "jid", Required: true, Description: "The job's id."}},
	CheckMode: troupe.CheckFull,
	Action:    stopJob,
}

func stopJob(r *troupe.Request) (*troupe.Map, error) {
	id := r.Args.String("jid")
	result := troupe.MapOf("changed", false, "ansible_job_id", id)
	if !r.CheckMode {
		stopped, err := r.Target().StopJob(id)
		if err != nil {
			return nil, err
		}
		result.Set("changed", stopped)
	}
	path, status, err := r.Target().JobStatus(id)
	switch {
	case err != nil:
		return nil, err
	case status == nil:
		return result, troupe.Fail("could not find job")
	case status.Bool("finished"):
	case r.CheckMode:
		result.Set("changed", true)
	default:
		return result, troupe.Fail("the job has no process that troupe can stop: another run attends to it, Ansible started it, or it was killed")
	}
	return result.Set("results_file", path), nil
}
