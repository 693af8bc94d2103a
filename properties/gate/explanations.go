package gate

// An explanation gives a cause its reason and its fix. A fix never tells anyone to
// change a cluster: what helps one cluster can harm another, so that is left to a [Remedy].
type explanation struct{ reason, fix string }

const (
	seeRemedies    = "See the remedies."
	changeThePlan  = "Change the plan, and check it again."
	afterTheOutage = "Change the plan to take that step once every partition has a leader, and check it again."
)

var explanations = map[cause]explanation{
	noLiveCopy:     {"no replica that is known to have every committed record is live", seeRemedies},
	failedDisk:     {"a replica that has every committed record is on a failed disk of a running broker", seeRemedies},
	uncleanPending: {"unclean.leader.election.enable is on, so Kafka's timer will elect a live replica that is out of sync, by default within five minutes", seeRemedies},
	noQuorum:       {"a majority of the controller quorum is gone too, so nothing fails over", "No move of replicas mends this, and the model does not move controllers. --voters and --racks check another layout of them."},
	singleReplica:  {"there is only one replica", seeRemedies},
	shrunkISR:      {"replicas are out of sync", seeRemedies},
	noSpareCopy:    {"min.insync.replicas is as high as the replica count", seeRemedies},
	sharedRack:     {"too many of the in-sync replicas share a rack", seeRemedies},
	uncleanOn:      {"unclean.leader.election.enable is on, and a live replica is out of sync", seeRemedies},
	falseELR:       {"Kafka elects a member of the ELR that a move is still adding, and whose log may be empty", "Keep the leader running until that replica has caught up."},
	hiddenStale:    {"a replica that may lack committed records comes to count as complete, so Kafka can elect it", changeThePlan},
	tooFewCopies:   {"there are too few replicas for that many failures", seeRemedies},
	notBackInSync:  {"the other replicas are down or out of sync at that point", "Change the plan, and check it again. leadercheck roll finds restarts that are safe, and --retire a safe way to empty a broker."},
	uncleanInPlan:  {"a replica that is out of sync, or back from a crash, becomes leader", changeThePlan},
	deadTarget:     {"kafka-reassign-partitions refuses a replica on a broker that is not live", "Change the plan, and check it again. If the broker is up, say so with --live."},
	planFails:      {"the step does not go as written", "Correct the plan. Its later steps were not checked."},

	stuckMove:           {"the new replicas cannot catch up with the brokers that are live now", changeThePlan},
	unregisteredReplica: {"a replica is on a broker that has left for good", changeThePlan + " --retire finds a safe way to empty a broker."},
	noEligibleLeader:    {"with every broker back, no replica is known to have every committed record", changeThePlan + " A change of min.insync.replicas empties the ELR."},

	noneEligibleNow: {"every replica is live, but none is in the ISR or ELR, as when min.insync.replicas or the ELR feature is changed during an outage", seeRemedies},
	deadLeader:      {"the leader is down, or its disk has failed; Kafka 4.0 elects the last known leader even so", seeRemedies},
	elrOnInOutage:   {"ELR is turned on during the outage, so the last in-sync replica loses its seat when it returns from a crash, and no broker's return ends the outage", afterTheOutage},
	elrOffInOutage:  {"ELR is turned off during the outage, so Kafka forgets the replicas that it waits for, and no broker's return is sure to end the outage", afterTheOutage},
	defaultInOutage: {"setting the default min.insync.replicas, even to the same value, empties every ELR, so no broker's return ends the outage", afterTheOutage},
	leftoverELR:     {"with ELR turned off, a replica stays in the ELR though it may now lack committed records, and Kafka can elect it", "Change the plan to turn ELR off only while every ELR is empty, and check it again."},
}

func explain(key findingKey) explanation {
	if key.brokenRule {
		return explanation{"the listing breaks a rule that Kafka keeps, " + string(key.cause),
			"Take a fresh listing. If it persists, look for a failed disk or a stuck controller."}
	}
	why := explanations[key.cause]
	if key.byPlan && why.fix == seeRemedies {
		why.fix = changeThePlan
	}
	return why
}
