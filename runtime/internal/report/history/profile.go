package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/runtime/internal/report"
)

const profileLength = 10

// Profile lists the slowest tasks and hosts. It is empty if no task ran.
func (r *Run) Profile() string {
	type entry struct {
		took time.Duration
		name string
	}
	var tasks, hosts []entry
	byHost := map[string]time.Duration{}
	for _, s := range r.steps() {
		name := s.Name
		if s.Origin.File != "" {
			name += " (" + place(s.Origin) + ")"
		}
		tasks = append(tasks, entry{total(r.busy(s)), name})
		for _, res := range s.results {
			byHost[res.host] += r.endOf(res).Sub(res.start)
		}
	}
	if len(tasks) == 0 {
		return ""
	}
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		hosts = append(hosts, entry{byHost[host], host})
	}
	var out strings.Builder
	list := func(title string, entries []entry) {
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.took, a.took) })
		fmt.Fprintf(&out, "%s %s\n", title, strings.Repeat("*", 79-len(title)))
		for _, e := range entries[:min(len(entries), profileLength)] {
			fmt.Fprintf(&out, "%9.2fs  %s\n", e.took.Seconds(), strings.ReplaceAll(report.Printable(e.name), "\n", " "))
		}
		out.WriteString("\n")
	}
	list("SLOWEST TASKS", tasks)
	list("SLOWEST HOSTS", hosts)
	fmt.Fprintf(&out, "The run took %.2fs.", r.end.Sub(r.start).Seconds())
	return out.String()
}
