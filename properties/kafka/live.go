package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/model/describe"
)

// Describe reads a live cluster, with its racks and liveness. It sends only
// requests that read: Metadata, DescribeTopicPartitions, DescribeConfigs,
// ListPartitionReassignments and ApiVersions. access may be nil, for plain text.
func Describe(ctx context.Context, bootstrap []string, access *Access) (*describe.Listing, error) {
	opts := []kgo.Opt{kgo.SeedBrokers(bootstrap...), kgo.ClientID("leadercheck"), kgo.RequestRetries(2), kgo.DisableClientMetrics()}
	if access != nil {
		opts = append(opts, access.opts...)
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return nil, access.redact(err)
	}
	defer client.Close()
	l, err := describeWith(ctx, client)
	return l, access.redact(err)
}

func describeWith(ctx context.Context, client *kgo.Client) (*describe.Listing, error) {
	v, err := look(ctx, client)
	if err != nil {
		return nil, err
	}
	if len(v.Partitions) == 0 {
		return nil, errors.New("the cluster shows no partitions to this user, so there is nothing to check")
	}
	l := &describe.Listing{Partitions: v.Partitions, Brokers: v.Brokers, AllConfigs: true, StatesUnclean: map[string]bool{}}
	var names []string
	for i := range l.Partitions {
		p := &l.Partitions[i]
		if p.Epoch = 0; len(p.Replicas) == 0 {
			return nil, fmt.Errorf("the cluster lists no replicas for %s", p.Name())
		}
		if len(names) == 0 || names[len(names)-1] != p.Topic {
			names, l.Topics = append(names, p.Topic), append(l.Topics, model.Topic{Name: p.Topic})
		}
	}
	if v.omits&model.Adding != 0 {
		l.Partial = "the cluster would not list its reassignments"
	}
	// Without the ELRs themselves, counting on them would be a guess.
	if l.ELR = model.Off; v.omits&model.ELR == 0 && elrIsOn(ctx, client) {
		l.ELR, l.ShowsELR = model.On, true
	}
	addSettings(ctx, client, l, names)
	return l, ctx.Err()
}

func elrIsOn(ctx context.Context, client *kgo.Client) bool {
	req := kmsg.NewPtrApiVersionsRequest()
	req.ClientSoftwareName, req.ClientSoftwareVersion = "leadercheck", "1"
	resp, err := req.RequestWith(ctx, client)
	for i := 0; err == nil && i < len(resp.FinalizedFeatures); i++ {
		if f := resp.FinalizedFeatures[i]; f.Name == "eligible.leader.replicas.version" {
			return f.MaxVersionLevel > 0
		}
	}
	return false
}

// addSettings leaves unknown whatever this user may not read.
func addSettings(ctx context.Context, client *kgo.Client, l *describe.Listing, names []string) {
	const batch = 500 // each topic comes with some thirty settings
	for from := 0; from < len(names); from += batch {
		to := min(from+batch, len(names))
		configs, _ := kadm.NewClient(client).DescribeTopicConfigs(ctx, names[from:to]...)
		for i := from; i < to; i++ {
			t := &l.Topics[i]
			resource, _ := configs.On(t.Name, nil)
			for _, c := range resource.Configs {
				switch c.Key {
				case "min.insync.replicas":
					t.MinISR, _ = strconv.Atoi(c.MaybeValue())
				case "unclean.leader.election.enable":
					t.Unclean, l.StatesUnclean[t.Name] = c.MaybeValue() == "true", true
				}
			}
			l.AllConfigs = l.AllConfigs && t.MinISR > 0
		}
	}
}
