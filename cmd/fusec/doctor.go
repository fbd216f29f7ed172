package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/fatih/color"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/internal/spirv"
)

// A need is one thing that fusec takes from the machine.
type need struct {
	name string
	// check says what is there, or what is wrong.
	check func(context.Context) (string, error)
	// remedies are by operating system, with "" for any other.
	remedies map[string]string
	optional bool
}

var needs = []need{
	{name: "loader", check: checkLoader, remedies: map[string]string{
		"":        "Debian and Ubuntu: apt install ocl-icd-libopencl1. Fedora: dnf install ocl-icd. Arch: pacman -S ocl-icd.",
		"darwin":  "OpenCL.framework is part of macOS; this version of it seems to have none.",
		"windows": "OpenCL.dll comes with a GPU's driver, or with Intel's CPU Runtime for OpenCL.",
	}},
	{name: "driver", check: checkDriver, remedies: map[string]string{
		"": "For a GPU, install its maker's OpenCL driver. For any CPU, install PoCL: on Debian and Ubuntu, apt install pocl-opencl-icd.\n" +
			"The loader finds drivers through the .icd files in /etc/OpenCL/vendors, or in $OCL_ICD_VENDORS.",
		"darwin":  "The drivers are part of macOS; a virtual machine may have none.",
		"windows": "Install the driver of the GPU's maker, or Intel's CPU Runtime for OpenCL.",
	}},
	{name: "device", check: checkDevice, remedies: map[string]string{
		"": "See the drivers above; fusec devices lists their devices, and FUSEC_DEVICE picks another.",
	}},
	{name: "clang", check: checkClang, remedies: map[string]string{
		"":        withoutClang + "Debian and Ubuntu: apt install clang. Fedora: dnf install clang. Arch: pacman -S clang.",
		"darwin":  withoutClang + "brew install llvm",
		"windows": withoutClang + "winget install LLVM.LLVM",
	}},
	{name: "spirv", check: checkTranslator, optional: true, remedies: map[string]string{
		"": "Only SPIR-V needs it, as that of a SYCL program. DPC++ has one. Debian and Ubuntu: apt install llvm-spirv-N, with the N of a clang.",
	}},
	{name: "layer", check: checkLayer, optional: true, remedies: map[string]string{
		"": "Only fusec exec needs it. A release has it built; else fusec builds it once, with a C compiler and the C library's headers.\n" +
			"Debian and Ubuntu: apt install gcc libc6-dev. Fedora: dnf install gcc. Arch: pacman -S gcc.",
		"darwin": "All other commands work here.", "windows": "All other commands work here.",
	}},
	{name: "cache", check: checkCache, optional: true, remedies: map[string]string{
		"": "Without it, each run compiles and tunes again. Set FUSEC_CACHE to a folder that you can write to.",
	}},
}

var withoutClang = fmt.Sprintf("Without clang %d to %d, graphs run but nothing fuses.\n", clang.Oldest, clang.Newest)

// A finding is the outcome of one check.
type finding struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

func doctorCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:     "doctor",
		Short:   "Check for the OpenCL loader, a driver and clang, and say how to get what is missing",
		Example: "  fusec doctor",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			var findings []finding
			var missing []string
			for _, n := range needs {
				f := n.examine(c.Context())
				findings = append(findings, f)
				if !f.OK && !n.optional {
					missing = append(missing, n.name)
				}
				if !asJSON && c.Context().Err() == nil {
					fmt.Fprint(c.OutOrStdout(), f)
				}
			}
			if asJSON {
				err = printJSON(c.OutOrStdout(), map[string]any{"ok": missing == nil, "checks": findings})
			}
			if missing != nil {
				return fmt.Errorf("missing or not working: %s", strings.Join(missing, ", "))
			}
			return err
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, and nothing else")
	return c
}

func (n need) examine(ctx context.Context) finding {
	found, err := n.check(ctx)
	if err != nil {
		return finding{Name: n.name, Detail: err.Error(), Remedy: cmp.Or(n.remedies[runtime.GOOS], n.remedies[""])}
	}
	return finding{Name: n.name, OK: true, Detail: found}
}

func (f finding) String() string {
	const indent = "\n              "
	mark := lo.Ternary(f.OK, color.GreenString("ok  "), color.RedString("FAIL"))
	return fmt.Sprintf("%s  %-6s  %s\n", mark, f.Name, strings.ReplaceAll(strings.TrimSpace(f.Detail+"\n"+f.Remedy), "\n", indent))
}

func checkLoader(context.Context) (string, error) {
	err := cl.Load()
	return "OpenCL 1.2 or later", cmp.Or(errors.Unwrap(err), err) // without its own advice
}

func checkDriver(context.Context) (string, error) {
	devices, err := fusec.Devices()
	if cl.Load() != nil {
		return "", errors.New("none can be found without the loader")
	}
	return strings.Join(lo.Uniq(lo.Map(devices, func(d fusec.DeviceInfo, _ int) string { return d.Platform + " " + d.Driver })), "\n"), err
}

const trialKernel = "kernel void trial(global float *x) { x[get_global_id(0)] = sqrt(x[get_global_id(0)]); }"

// checkDevice builds a kernel, since a driver may list a device and lack its compiler.
func checkDevice(ctx context.Context) (string, error) {
	d, err := fusec.Open("")
	if errors.Is(err, fusec.ErrNoDevice) {
		return "", fusec.ErrNoDevice
	} else if err != nil {
		return "", err
	}
	defer d.Close()
	_, err = d.Build(ctx, fusec.Source{Name: "a trial kernel", Text: trialKernel})
	return d.Info().Name + " is the default, and builds kernels", err
}

// checkClang has it read a kernel, since not every clang has the target or the headers for OpenCL.
func checkClang(ctx context.Context) (string, error) {
	path, err := clang.Find()
	if err != nil {
		return "", err
	}
	p, err := frontend.Compile(ctx, frontend.Source{Name: "trial", Text: trialKernel})
	switch {
	case err != nil:
		return "", fmt.Errorf("%s cannot read OpenCL C: %w", path, err)
	case len(p.Kernels) != 1:
		return "", fmt.Errorf("%s gives no kernel for OpenCL C", path)
	case p.Kernels[0].Code.Opaque != "":
		return "", fmt.Errorf("fusec cannot read what %s gives: %s", path, p.Kernels[0].Code.Opaque)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	about, err := exec.CommandContext(ctx, path, "--version").Output()
	name, _, _ := strings.Cut(string(about), "\n")
	return fmt.Sprintf("%s, at %s", strings.TrimSpace(name), path), err
}

func checkCache(context.Context) (string, error) {
	dir := cache.Dir()
	if os.Getenv("FUSEC_CACHE") == "off" {
		return "off, as FUSEC_CACHE says", nil
	} else if dir == "" {
		return "", errors.New("this user has no cache folder")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, "doctor")
	if err != nil {
		return "", err
	}
	return dir, errors.Join(f.Close(), os.Remove(f.Name()))
}

func checkTranslator(context.Context) (string, error) {
	found := spirv.Translators()
	return strings.Join(found, ", "), lo.Ternary(len(found) == 0, spirv.ErrNoTranslator, nil)
}
