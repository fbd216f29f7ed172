package exec

import "github.com/fusec/fusec/runtime"

// A mailbox is host memory into which a queue can read conditions, with nobody waiting for that. Such memory is slow to get,
// so the device keeps those that it has made.
type mailbox struct {
	memory *runtime.Memory
	bytes  []byte
	unmap  func() error
}

// A mailbox has room for the conditions that are on their way at one time.
const conditionBytes, conditionsInFlight = 8, 2

// takeMailbox returns one that is the caller's until it is put back. The device is locked.
func (d *Device) takeMailbox() (m *mailbox, err error) {
	if last := len(d.mailboxes) - 1; last >= 0 {
		m, d.mailboxes = d.mailboxes[last], d.mailboxes[:last]
		return m, nil
	}
	m = &mailbox{}
	m.memory, err = d.Context.AllocPinned(conditionBytes * conditionsInFlight)
	if err != nil {
		return nil, err
	}
	m.bytes, m.unmap, err = d.Service.Map(runtime.Place{Memory: m.memory}, conditionBytes*conditionsInFlight)
	if err != nil {
		m.memory.Release()
		return nil, err
	}
	d.Own(m)
	return m, nil
}

// Release implements [Resource].
func (m *mailbox) Release() {
	_ = m.unmap() // the memory goes either way
	m.memory.Release()
}
