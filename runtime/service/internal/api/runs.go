package api

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
)

const defaultPage, maxPage = 50, 200

// number reads a parameter that is fallback where it is empty.
func number(name, text string, fallback, least, most int64) (int64, error) {
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, invalid("%s must be a number from %d to %d", name, least, most)
	}
	return n, nil
}

func (s *Server) listRuns(c *call) error {
	limit, limitErr := number("limit", c.URL.Query().Get("limit"), defaultPage, 1, maxPage)
	before, cursorErr := number("cursor", c.URL.Query().Get("cursor"), math.MaxInt64, 1, math.MaxInt64)
	if err := cmp.Or(limitErr, cursorErr); err != nil {
		return err
	}
	page, err := s.Store.Runs(c.Context(), c.tenant.ID, before, int(limit))
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, page)
}

func (s *Server) showRun(c *call) error {
	run, err := s.Store.Run(c.Context(), c.tenant.ID, c.PathValue("id"))
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, run.Run)
}

func (s *Server) cancelRun(c *call) error {
	run, err := s.Store.Cancel(c.Context(), c.tenant.ID, c.PathValue("id"))
	if err != nil {
		return err
	}
	s.Log.Info("run to be cancelled", "run", run.ID, "tenant", c.tenant.Name)
	return c.answer(http.StatusOK, run.Run)
}

func (s *Server) deleteRun(c *call) error {
	if err := s.Store.Delete(c.Context(), c.tenant.ID, c.PathValue("id")); err != nil {
		return err
	}
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) sendReport(c *call) error {
	run, err := s.Store.Run(c.Context(), c.tenant.ID, c.PathValue("id"))
	switch {
	case err != nil:
		return err
	case !run.State.Ended():
		return refusal(http.StatusConflict, "conflict", "the run has not ended")
	case !run.Report:
		return refusal(http.StatusNotFound, "no_report", "the run has no report: it ran no task, was cut off, or had no room for one")
	}
	release, err := occupy(c.Context(), c.caller.streams, "streams")
	if err != nil {
		return err
	}
	defer release()
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.Header().Set("Content-Security-Policy", reportPolicy)
	return s.Store.CopyReport(c.Context(), pacedWriter{c}, run)
}
