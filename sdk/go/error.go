package troupe

import "strings"

// Error is the failure of a host call, or of a plugin.
type Error struct{ Code, Message string }

func (e *Error) Error() string { return e.Message }

// The codes that any call may give. A later host may add others.
const (
	CodeFailed      = "failed"
	CodeInvalid     = "invalid"     // the message lacks a field or has one of the wrong type
	CodeUnsupported = "unsupported" // the host does not know the call
	CodeDenied      = "denied"      // a capability is missing, or the call writes in check mode
	CodeNotFound    = "not_found"   // a file, variable or plugin does not exist
	CodeUndefined   = "undefined"   // returned by a lookup, test or filter, it makes the value undefined
	CodeExists      = "exists"      // an exclusive write found a file
)

// The codes with which an action says whose failure it is. By default that is the module's if the
// action has a target capability, and otherwise the task's.
const (
	CodeActionFailed = "action_failed" // reported as "Action failed"
	CodeTaskFailed   = "task_failed"   // failed_when and until are not consulted
)

// CodeSkipped, as an action's error, skips the task with that message. until is not consulted.
const CodeSkipped = "skipped"

// Fail returns an error whose message is the parts, each as Str shows it, without separators.
func Fail(parts ...any) error {
	return &Error{CodeFailed, strings.Join(texts(parts), "")}
}

// Code returns the code of the *Error in err's chain, CodeFailed if there is none, or "" for nil.
func Code(err error) string {
	if err == nil {
		return ""
	}
	// Not errors.As, which would bring reflection into every module.
	for {
		switch e := err.(type) {
		case *Error:
			return e.Code
		case interface{ Unwrap() error }:
			err = e.Unwrap()
		default:
			return CodeFailed
		}
	}
}
