package remark

// HostTests says why the device waits in a loop or a branch.
var HostTests = define(Cause{
	Code: "host-tests", Class: Asked, Says: "the device waits for the host to test the condition of $first, since that holds $second",
	Means: "a [loop or branch](control.md#where-the-device-waits) holds a host task, a wait for an event, another loop, or a kernel that " +
		"fusec can neither read nor wrap",
})
