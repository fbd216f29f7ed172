//go:build linux

// Package compiler is the other end of the layer's line: it runs in a process of its own, and makes every decision.
//
// The layer asks about each window that it has no plan for. The answer is "not yet" until the window has come twice, and
// then a plan with guards: the values that the plan rests on. For
//
//	scale(t, x, 0.5f, n); add(y, t, n)        where t has been released
//
// that is one launch, which takes 0.5f from whichever window it runs for, and two guards for n.
package compiler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// The kinds of question, as in compiler.h.
const (
	askPlan = 1 + iota
	askSubstitute
	tellSource
)

const maxQuestionBytes = 1 << 31

// A server answers the questions of one process.
type server struct {
	workshop workshop
	sights   sights
}

// Serve answers questions until the line is closed. It does not wait for work that is under way then.
func Serve(ctx context.Context, line io.ReadWriter) error {
	s := &server{}
	ctx, cancel := context.WithCancel(ctx)
	defer s.workshop.abandon()
	defer cancel()
	var writing sync.Mutex
	for {
		kind, number, body, err := readQuestion(line)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if kind == tellSource { // before any later question, which may need it
			rememberSource(body)
			continue
		}
		go func() {
			var reply writer
			reply.number(number)
			reply.bytes(s.answer(ctx, kind, body))
			writing.Lock()
			defer writing.Unlock()
			_, _ = line.Write(reply) // if the program has gone, the next read says so
		}()
	}
}

func readQuestion(line io.Reader) (kind, number int64, body *reader, _ error) {
	head := &reader{data: make([]byte, 4*word)}
	if _, err := io.ReadFull(line, head.data); err != nil {
		return 0, 0, nil, err
	}
	if version := head.number(); version != protocol {
		return 0, 0, nil, fmt.Errorf("the layer has protocol %d, and this fusec %d", version, protocol)
	}
	kind, number = head.number(), head.number()
	body = &reader{data: make([]byte, head.below(maxQuestionBytes))}
	_, err := io.ReadFull(line, body.data)
	return kind, number, body, err
}

func (s *server) answer(ctx context.Context, kind int64, body *reader) (reply writer) {
	if kind == askSubstitute {
		return s.substitute(ctx, body)
	}
	w, err := readWindow(body)
	if err != nil {
		return nil // which the layer takes for a reply that makes no sense
	}
	return s.judge(ctx, w)
}

// A setting is the device that a question is about, and what the user has asked for.
type setting struct {
	device deviceName
	mode   string
	strict bool
}

type deviceName struct{ platform, name, driver string }

func readSetting(r *reader) setting {
	return setting{deviceName{r.text(), r.text(), r.text()}, r.text(), r.number() != 0}
}
