package proc

import "os"

// A line of input cancels the command. Otherwise it runs, and heeds the signals that a watchdog ignores.
const atExitScript = `read -r _ && exit; trap - HUP INT TERM; exec "$@"`

// AtExit has a shell command run when this process ends, however it ends, unless
// cancel is called first. The command has the environment and folder of this moment.
func AtExit(command string) (cancel func(), err error) {
	w, err := startWatchdogIn(os.Environ(), atExitScript, shell, "-c", command)
	if err != nil {
		return nil, err
	}
	return func() {
		_, _ = w.pipe.WriteString("\n") // it fails if the watchdog has already gone
		w.trigger()
	}, nil
}
