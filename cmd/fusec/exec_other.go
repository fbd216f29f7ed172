//go:build !linux

package main

import (
	"context"
	"errors"
)

var errNoLayer = errors.New("fusec exec works only on Linux")

func (execFlags) run(context.Context, []string) error { return errNoLayer }
func serveLayer(context.Context) error                { return errNoLayer }
func checkLayer(context.Context) (string, error)      { return "", errNoLayer }
