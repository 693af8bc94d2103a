package kraft

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/leadercheck/leadercheck/model"
	"github.com/leadercheck/leadercheck/properties/kafka/internal/admin"
)

// CheckRealBroker declines an id or a rack that a real broker's settings cannot have.
func CheckRealBroker(id model.BrokerID, rack string) error {
	if id == ControllerID || strings.ContainsFunc(rack, func(r rune) bool { return r > '~' || r == '\\' }) {
		return admin.Unsupported("the id is the controller's, or the rack is not plain ASCII")
	}
	return nil
}

// FormatDisk does all that Kafka's storage tool does for a node that is only a broker.
func (c *Controller) FormatDisk(dir string, id model.BrokerID) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	meta := fmt.Sprintf("version=1\ncluster.id=%s\nnode.id=%d\ndirectory.id=%s\n", c.ClusterID, id, newID())
	return os.WriteFile(filepath.Join(dir, "meta.properties"), []byte(meta), 0o644)
}
