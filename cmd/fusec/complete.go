package main

import (
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
)

// addCompletion tells shells what the arguments and flags of each command take. A flag means the same in all.
func addCompletion(root *cobra.Command) {
	byFlag := map[string]cobra.CompletionFunc{
		"fuse":   words("auto\twhere it pays", "always\twherever it is legal and fits", "never\trun each command from its own source"),
		"emit":   words(forms...),
		"device": completeDevice, "set": keysOf("params"), "in": completeInput,
		"report": files("json"), "record": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		"html": files("html"), "trace": files("json"), "target": files("json"), "out": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		"fuse-limit": cobra.NoFileCompletions, "scratch-limit": cobra.NoFileCompletions, "options": cobra.NoFileCompletions,
	}
	for _, c := range root.Commands() {
		c.Flags().VisitAll(func(f *pflag.Flag) {
			if complete := byFlag[f.Name]; complete != nil {
				lo.Must0(c.RegisterFlagCompletionFunc(f.Name, complete))
			}
		})
		if c.ValidArgsFunction == nil {
			c.ValidArgsFunction = completeArguments
		}
	}
}

// completeArguments offers the kinds of file that a command's usage line names.
func completeArguments(c *cobra.Command, args []string, _ string) (kinds []string, _ cobra.ShellCompDirective) {
	if strings.Contains(c.Use, "GRAPH") {
		kinds = append(kinds, "yaml", "yml", "json")
	}
	if c.Name() == "run" && len(args) == 0 { // a bundle may have any name
		return nil, cobra.ShellCompDirectiveDefault
	}
	if strings.Contains(c.Use, "FILE.cl") {
		kinds = append(kinds, "cl")
	}
	if len(kinds) == 0 || c.ValidateArgs(append(slices.Clip(args), "")) != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return kinds, cobra.ShellCompDirectiveFilterFileExt
}

func words(list ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(list, cobra.ShellCompDirectiveNoFileComp)
}

func files(kinds ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(kinds, cobra.ShellCompDirectiveFilterFileExt)
}

func completeDevice(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	devices, _ := fusec.Devices() // with none, the words are still right
	list := lo.Map(devices, func(d fusec.DeviceInfo, i int) string { return cobra.CompletionWithDesc(strconv.Itoa(i), d.Name) })
	return append(list, "gpu", "cpu"), cobra.ShellCompDirectiveNoFileComp
}

func completeInput(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if strings.Contains(typed, "=") {
		return files("npy")(c, args, typed)
	}
	return keysOf("buffers")(c, args, typed)
}

// keysOf offers NAME= for each name in a section of the graph file. It does not load the graph, which would build it.
func keysOf(section string) cobra.CompletionFunc {
	const largest = 1 << 20 // a key press must not take long
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		var top, names map[string]yaml.Node
		if f, err := os.Open(lo.FirstOrEmpty(args)); err == nil {
			defer f.Close()
			if yaml.NewDecoder(io.LimitReader(f, largest)).Decode(&top) == nil {
				_ = new(top[section]).Decode(&names) // a file with faults has nothing to offer
			}
		}
		list := lo.Map(slices.Sorted(maps.Keys(names)), func(name string, _ int) string { return name + "=" })
		return list, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}
