package configfile

import "github.com/reprise/reprise/internal/config"

func (r *reader) checkAlerts(*config.Config) {}
