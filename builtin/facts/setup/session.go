package setup

import (
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var user = &collector{
	name: "user", aliases: "user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids", minimal: true,
	script: `name=${LOGNAME:-${USER:-$(id -un)}}; key user; echo "$name"
key ids; id
ask account getent passwd "$name" || large /etc/passwd`,
	read: readUser,
}

func readUser(s *survey, facts *troupe.Map) {
	ids := map[string]string{}
	for word := range strings.FieldsSeq(s.text("ids")) {
		kind, id, _ := strings.Cut(word, "=")
		ids[kind] = before(id, "(")
	}
	var account []string
	for _, line := range append(s.lines("account"), s.lines("/etc/passwd")...) {
		if row := strings.Split(line, ":"); len(row) == 7 && (row[0] == s.text("user") || account == nil && row[2] == ids["uid"]) {
			account = row
		}
	}
	facts.Set("user_id", s.text("user"))
	if account != nil {
		facts.Set("user_uid", number(account[2])).Set("user_gid", number(account[3]))
		facts.Set("user_gecos", account[4]).Set("user_dir", account[5]).Set("user_shell", account[6])
	}
	effective := ids["uid"]
	if id, differs := ids["euid"]; differs {
		effective = id
	}
	facts.Set("real_user_id", number(ids["uid"])).Set("effective_user_id", number(effective))
	facts.Set("real_group_id", number(ids["gid"])).Set("effective_group_id", number(ids["gid"]))
}

// overridden are the variables that the host changes for a script.
var overridden = []string{"LC_ALL", "LANGUAGE", "PATH"}

// userValues returns those of the overridden variables that a playbook's own command would have.
func (s *survey) userValues() map[string]string {
	references := make([]string, len(overridden))
	for i, name := range overridden {
		references[i] = "${" + name + "}"
	}
	expanded, err := s.r.Target().Expand(references...)
	if err != nil {
		s.err = err
	}
	values := map[string]string{}
	for i, value := range expanded {
		if value != references[i] {
			values[overridden[i]] = value
		}
	}
	return values
}

var environment = &collector{name: "env", minimal: true, script: "key env; env -0", read: func(s *survey, facts *troupe.Map) {
	env, originals := troupe.MapOf(), s.userValues()
	for entry := range strings.SplitSeq(s.evidence["env"], "\x00") {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env.Set(name, value)
		}
	}
	for _, name := range overridden {
		if value, set := originals[name]; set {
			env.Set(name, value)
		} else {
			env.Delete(name)
		}
	}
	facts.Set("env", env)
}}

// The zone's name in summer is that of the half of the year in which the clock is ahead.
var dateTime = &collector{
	name: "date_time", minimal: true,
	script: `now=$(date '+%Y %m %d %H %M %S %A %w %W %s %z %Z .%N'); key date; echo "$now"
case $now in *" UTC "*) ;; *) key seasons; for f in 01 07; do date -d "${now%% *}-$f-01 12:00" '+%z %Z'; done ;; esac`,
	read: readDateTime,
}

func readDateTime(s *survey, facts *troupe.Map) {
	f := strings.Fields(s.text("date"))
	if len(f) != 13 {
		return
	}
	year, month, day, hour, minute, second, epoch, zone := f[0], f[1], f[2], f[3], f[4], f[5], f[9], f[11]
	micro := "000000" // BusyBox may have no %N.
	if digits := f[12][1:]; len(digits) == 9 {
		micro = digits[:6]
	}
	utc, err := s.r.FormatTime("%Y-%m-%dT%H:%M:%S", float64(number(epoch)), true)
	if err != nil {
		s.err = err
	}
	summer := zone
	if seasons := s.rows("seasons", 2); len(seasons) == 2 {
		if summer = seasons[1][1]; number(seasons[0][0]) > number(seasons[1][0]) {
			summer = seasons[0][1]
		}
	}
	basic := year + month + day + "T" + hour + minute + second
	facts.Set("date_time", troupe.MapOf(
		"year", year, "month", month, "weekday", f[6], "weekday_number", f[7], "weeknumber", f[8], "day", day,
		"hour", hour, "minute", minute, "second", second, "epoch", epoch, "epoch_int", epoch,
		"date", year+"-"+month+"-"+day, "time", hour+":"+minute+":"+second,
		"iso8601_micro", utc+"."+micro+"Z", "iso8601", utc+"Z", "iso8601_basic", basic+micro, "iso8601_basic_short", basic,
		"tz", zone, "tz_dst", summer, "tz_offset", f[10]))
}
