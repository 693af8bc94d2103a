/*
 * The explorer's twin for Spin, as a Go template: one topic with ELR off, under
 * kill, restart, sync, lag and elect. A state is the set of live brokers, and each
 * partition's leader (0 for none) and ISR, as a set. It exists only to be timed.
 */
#define HAS(set, b) ((set) & (1 << (b)))

byte live = {{.All}};
{{range $p, $r := .Rows}}
byte leader{{$p}} = {{index $r 0}};
byte isr{{$p}} = {{mask $r}};

/* The first replica in a set, or 0. */
#define FIRST{{$p}}(set) {{range $r}}(HAS(set, {{.}}) -> {{.}} : {{end}}0{{range $r}}){{end}}

inline settle{{$p}}() {
	if
	:: isr{{$p}} & live -> isr{{$p}} = isr{{$p}} & live
	:: else
	fi;
	leader{{$p}} = (HAS(isr{{$p}} & live, leader{{$p}}) -> leader{{$p}} : FIRST{{$p}}(isr{{$p}} & live))
}
{{end}}
#define SAFE ({{range $p, $r := .Rows}}(leader{{$p}} -> HAS(isr{{$p}} & live, leader{{$p}}) : !(isr{{$p}} & live)) && {{end}}true)

active proctype controller() {
	do
{{- range $b := .Brokers}}
	/* kill or restart */
	:: d_step { live = live ^ (1 << {{$b}}); {{range $p, $r := $.Rows}}settle{{$p}}(); {{end}}assert(SAFE) }
{{- end}}
{{- range $p, $r := .Rows}}
	/* sync or lag, then the two elections */
	{{- range $r}}
	:: d_step { leader{{$p}} && leader{{$p}} != {{.}} && HAS(live, {{.}}) -> isr{{$p}} = isr{{$p}} ^ (1 << {{.}}); assert(SAFE) }
	{{- end}}
	:: d_step { leader{{$p}} != {{index $r 0}} && HAS(isr{{$p}} & live, {{index $r 0}}) -> leader{{$p}} = {{index $r 0}}; assert(SAFE) }
	:: d_step { !leader{{$p}} && FIRST{{$p}}(live) -> leader{{$p}} = FIRST{{$p}}(live); isr{{$p}} = 1 << leader{{$p}}; assert(SAFE) }
{{- end}}
	od
}
