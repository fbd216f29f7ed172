package release

import (
	"bytes"
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const (
	module     = "github.com/fusec/fusec"
	exportData = "testdata/api.export"
)

var export = flag.String("export", "", "write "+exportData+" from the checkout of a release in this folder")

func TestTheAPIHasOnlyGrown(t *testing.T) {
	if *export != "" {
		var data bytes.Buffer
		must(t, gcexportdata.WriteBundle(&data, token.NewFileSet(), load(t, *export)))
		must(t, os.WriteFile(exportData, data.Bytes(), 0o644))
	}
	for _, change := range breaks(released(t), load(t, "../..")) {
		t.Error(change)
	}
}

func TestABreakIsFound(t *testing.T) {
	before, after := released(t), released(t)
	after = slices.DeleteFunc(after, func(p *types.Package) bool { return p.Name() == "explain" })
	passes := after[slices.IndexFunc(after, func(p *types.Package) bool { return p.Name() == "passes" })]
	types.Unalias(passes.Scope().Lookup("Choice").Type()).(*types.Named).SetUnderlying(types.NewStruct(nil, nil))
	found := strings.Join(breaks(before, after), "\n")
	for _, want := range []string{"explain: removed", "passes.Choice.Depth"} {
		if !strings.Contains(found, want) {
			t.Errorf("nothing says %q in:\n%s", want, found)
		}
	}
}

func released(t *testing.T) []*types.Package {
	found, err := gcexportdata.ReadBundle(bytes.NewReader(read(t, exportData)), token.NewFileSet(), map[string]*types.Package{})
	must(t, err)
	return found
}

// load returns the packages that another module can import.
func load(t *testing.T, folder string) (public []*types.Package) {
	all, err := packages.Load(&packages.Config{Context: t.Context(), Dir: folder, Mode: packages.NeedName | packages.NeedTypes}, "./...")
	must(t, err)
	for _, p := range all {
		if p.Errors != nil {
			t.Fatal(p.Errors)
		}
		if p.Name != "main" && !isInternal(p.Types) {
			public = append(public, p.Types)
		}
	}
	return public
}

func isInternal(p *types.Package) bool { return strings.Contains(p.Path()+"/", "/internal/") }

// breaks lists the changes after which a program may no longer compile.
func breaks(before, after []*types.Package) (found []string) {
	report := apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: before}, &apidiff.Module{Path: module, Packages: after})
	for _, change := range report.Changes {
		if !change.Compatible {
			found = append(found, change.Message)
		}
	}
	now := aliasedMembers(after)
	for _, member := range aliasedMembers(before) {
		if !slices.Contains(now, member) {
			found = append(found, member+": removed or changed")
		}
	}
	return found
}

// aliasedMembers lists the fields and methods of the internal types that a public alias names.
// apidiff knows a type of another package only by its name, and is not shown the internal ones.
func aliasedMembers(public []*types.Package) (members []string) {
	for _, p := range public {
		for _, name := range p.Scope().Names() {
			alias, isType := p.Scope().Lookup(name).(*types.TypeName)
			if !isType || !alias.Exported() {
				continue
			}
			named, isNamed := types.Unalias(alias.Type()).(*types.Named)
			if !isNamed || named.Obj().Pkg() == nil || !isInternal(named.Obj().Pkg()) {
				continue
			}
			add := func(member types.Object) {
				if member.Exported() {
					members = append(members, fmt.Sprintf("%s.%s.%s %v", p.Name(), name, member.Name(), member.Type()))
				}
			}
			for method := range named.Methods() {
				add(method)
			}
			if fields, isStruct := named.Underlying().(*types.Struct); isStruct {
				for field := range fields.Fields() {
					add(field)
				}
			}
		}
	}
	return members
}
