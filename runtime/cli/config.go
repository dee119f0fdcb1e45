package cli

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/troupe/troupe/runtime/internal/value"
)

func configCommand() *cli.Command {
	return &cli.Command{
		Name: "config", Usage: "show the settings, as ansible-config does", Flags: commonFlags(),
		Action: func(*cli.Context) error {
			return usageError("a subcommand is required\nhint: `troupe config --help` lists them")
		},
		Subcommands: []*cli.Command{
			{Name: "view", Usage: "print the configuration file that applies", Flags: commonFlags(), Action: viewConfig},
			{
				Name: "dump", Usage: "print each setting that troupe knows, with its origin", Action: dumpConfig,
				Flags: append(commonFlags(), toggle("only-changed changed-only", "leave out the settings that nothing has set")),
			},
		},
	}
}

func viewConfig(c *cli.Context) error {
	cfg, err := settings(c)
	if err != nil {
		return err
	} else if cfg.File == "" {
		return optionsError("there is no configuration file")
	}
	data, err := os.ReadFile(cfg.File)
	if err == nil {
		_, err = c.App.Writer.Write(data)
	}
	return err
}

func dumpConfig(c *cli.Context) error {
	cfg, err := settings(c)
	if err != nil {
		return err
	}
	for _, name := range cfg.SettingNames() {
		setting, _ := cfg.Setting(name)
		if setting.Origin == "default" && c.Bool("only-changed") {
			continue
		}
		if _, err := fmt.Fprintf(c.App.Writer, "%s(%s) = %s\n", name, setting.Origin, value.Str(setting.Value)); err != nil {
			return err
		}
	}
	return nil
}
