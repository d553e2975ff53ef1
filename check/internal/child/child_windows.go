package child

import (
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Group has nothing to do here: the job of EndWithUs holds whatever cmd starts.
func Group(*exec.Cmd) {}

// EndWithUs sees to it that the child is killed if this process dies before it
// calls release. Windows ends a job's processes when the job's last handle closes.
func EndWithUs(child *os.Process, _ string) (release func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	release = func() { _ = windows.CloseHandle(job) }
	if err := joinJob(job, child); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func joinJob(job windows.Handle, child *os.Process) error {
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(child.Pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	return windows.AssignProcessToJobObject(job, process)
}

// HearHangups does nothing, since Windows has no SIGHUP.
func HearHangups() {}
