package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"fusec": main}) }

func TestScripts(t *testing.T) {
	cache, _ := os.UserCacheDir()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			root, _ := filepath.Abs("../..")
			env.Setenv("ROOT", root)
			env.Setenv("POCL_CACHE_DIR", filepath.Join(cache, "pocl", "kcache"))
			for _, v := range os.Environ() {
				if strings.HasPrefix(v, "FUSEC_") || strings.HasPrefix(v, "OCL_") || strings.HasPrefix(v, "LD_") {
					env.Vars = append(env.Vars, v)
				}
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status N PROGRAM ARGS... runs a program, and requires that exit status.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
		},
	})
}
