package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/troupe/troupe/runtime/internal/remote"
	"github.com/troupe/troupe/runtime/internal/report"
)

func serverFlag() cli.Flag {
	return &cli.StringFlag{Name: "server", EnvVars: []string{"TROUPE_SERVER"}, Usage: "the `URL` of the troupe-server"}
}

func serverClient(c *cli.Context) (*remote.Client, error) {
	server, token := c.String("server"), strings.TrimSpace(strings.TrimPrefix(os.Getenv("TROUPE_TOKEN"), "\ufeff"))
	if server == "" {
		return nil, usageError("name the server with --server or TROUPE_SERVER")
	}
	if token == "" {
		return nil, usageError("TROUPE_TOKEN is not set\nhint: the server's operator gets one from `troupe-server tenant add`")
	}
	client, err := remote.NewClient(server, token)
	if err != nil {
		return nil, usageError("%w", err)
	}
	if address, _ := url.Parse(server); address.Scheme == "http" && address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback() {
		_, _ = fmt.Fprintln(c.App.ErrWriter, "[WARNING]: the server's URL is not https, so the token and the project travel in the clear")
	}
	client.Lost = func(err error) {
		_, _ = fmt.Fprintf(c.App.ErrWriter, "troupe: %s; trying again\n", report.Printable(err.Error()))
	}
	return client, nil
}

func runsCommand() *cli.Command {
	return &cli.Command{
		Name: "runs", Usage: "look after your runs on a troupe-server", Flags: []cli.Flag{serverFlag()},
		Subcommands: []*cli.Command{
			runsVerb("list", "", "show the newest runs", listRuns, toggle("json", "print JSON"),
				&cli.IntFlag{Name: "count", Aliases: []string{"n"}, Value: 50, Base: 10, Usage: "show `N` runs; 0 is all"}),
			runsVerb("show", "ID", "show how a run stands", showRun, toggle("json", "print JSON")),
			runsVerb("logs", "ID", "print what a run has printed", printLogs, toggle("follow f", "go on printing until the run ends"),
				textFlag("events", "write a JSON line for each event to `FILE`"), textFlag("report", "save the run's report as `FILE.html`")),
			runsVerb("cancel", "ID", "stop a run, and wait until it has stopped", cancelRun),
		},
	}
}

func runsVerb(verb, operand, usage string, act func(*cli.Context, *remote.Client) error, flags ...cli.Flag) *cli.Command {
	return &cli.Command{
		Name: verb, Usage: usage, ArgsUsage: operand, Flags: append(flags, serverFlag()),
		Action: func(c *cli.Context) error {
			if c.NArg() != len(strings.Fields(operand)) || operand != "" && c.Args().First() == "" {
				return usageError("usage: %s", strings.TrimSpace("troupe runs "+verb+" "+operand))
			}
			client, err := serverClient(c)
			if err != nil {
				return err
			}
			return act(c, client)
		},
	}
}

func listRuns(c *cli.Context, client *remote.Client) error {
	const pageSize = 200
	runs, count := []remote.Run{}, c.Int("count")
	for cursor := ""; count <= 0 || len(runs) < count; {
		limit := pageSize
		if count > 0 {
			limit = min(limit, count-len(runs))
		}
		page, err := client.List(c.Context, cursor, limit)
		if err != nil {
			return err
		}
		if runs, cursor = append(runs, page.Runs...), page.Next; cursor == "" {
			break
		}
	}
	if c.Bool("json") {
		return json.NewEncoder(c.App.Writer).Encode(remote.Page{Runs: runs})
	}
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "ID\tSTATE\tSTATUS\tCREATED\tPLAYBOOKS")
	for _, run := range runs {
		_, _ = fmt.Fprintln(table, report.Printable(strings.Join([]string{
			run.ID, string(run.State), statusText(run), timeText(&run.Created), strings.Join(run.Playbooks, " "),
		}, "\t")))
	}
	return table.Flush()
}

func statusText(run remote.Run) string {
	if run.ExitStatus == nil {
		return "-"
	}
	return strconv.Itoa(*run.ExitStatus)
}

func timeText(moment *time.Time) string {
	if moment == nil {
		return "-"
	}
	return moment.Local().Format(time.DateTime)
}

func showRun(c *cli.Context, client *remote.Client) error {
	run, err := client.Get(c.Context, c.Args().First())
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return json.NewEncoder(c.App.Writer).Encode(run)
	}
	for _, row := range [][2]string{
		{"id", run.ID}, {"state", string(run.State)}, {"exit status", statusText(run)}, {"reason", cmp.Or(run.Reason, "-")},
		{"playbooks", strings.Join(run.Playbooks, " ")}, {"check mode", strconv.FormatBool(run.Check)},
		{"created", timeText(&run.Created)}, {"started", timeText(run.Started)}, {"finished", timeText(run.Finished)},
	} {
		_, err = fmt.Fprintf(c.App.Writer, "%-12s %s\n", row[0], report.Printable(row[1]))
	}
	return err
}

func printLogs(c *cli.Context, client *remote.Client) error {
	log, err := newRunLog(c, client)
	if err == nil {
		_, err = log.read(c.Context, c.Args().First(), c.Bool("follow"))
	}
	return err
}

func cancelRun(c *cli.Context, client *remote.Client) error {
	run, err := client.Cancel(c.Context, c.Args().First())
	for err == nil && !run.State.Ended() {
		time.Sleep(100 * time.Millisecond)
		run, err = client.Get(c.Context, run.ID)
	}
	if err == nil {
		_, err = fmt.Fprintln(c.App.Writer, run.ID, run.State)
	}
	return err
}
