package program

import "sync"

// overloadProbe writes 1 for each call that reaches the program's function. The first should reach the built-in.
const overloadProbe = `static __attribute__((overloadable)) float fdim(float a, int b) { return 1; }
__attribute__((overloadable)) float fmax(float a, int b) { return 1; }
kernel void fusec_probe(global char *out) { float zero = get_global_id(0); out[0] = fdim(zero, zero); out[1] = fmax(zero, 0); }
`

// An overloadCache remembers what that probe wrote.
type overloadCache struct {
	sync.Mutex
	answer []byte
}

// askOverloads reports whether, to the device's compiler, a program's overload hides the built-ins of its name, and
// whether one that is not static is replaced by them. A described device is taken to do neither.
func (d *Builder) askOverloads() (hides, replaced bool, _ error) {
	if d.Described {
		return false, false, nil
	}
	d.overloads.Lock()
	defer d.overloads.Unlock()
	if d.overloads.answer == nil {
		program, err := d.Context.Build(overloadProbe, "-w")
		if err != nil {
			return false, false, err
		}
		answer, err := d.Probe(program, 1, 2)
		if err != nil {
			return false, false, err
		}
		d.overloads.answer = answer
	}
	return d.overloads.answer[0] == 1, d.overloads.answer[1] != 1, nil
}
