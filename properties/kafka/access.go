package kafka

import (
	"errors"
	"os"
	"regexp"
	"strings"

	javaprops "github.com/magiconair/properties"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/leadercheck/leadercheck/model/scenario"
)

// Access is how to reach a secured cluster. No error that comes of it quotes a secret.
type Access struct {
	opts    []kgo.Opt
	secrets []string
}

// A clientConfig is a Kafka client's properties file.
type clientConfig struct {
	path, text string
	values     *javaprops.Properties
}

func (c *clientConfig) get(key string) string { return strings.TrimSpace(c.values.GetString(key, "")) }

// fail names a key and its line, and never its value.
func (c *clientConfig) fail(key, cause string) error {
	line := 0
	if at := regexp.MustCompile(`(?m)^[ \t]*` + regexp.QuoteMeta(key) + `[\s=:]`).FindStringIndex(c.text); at != nil {
		line = 1 + strings.Count(c.text[:at[0]], "\n")
	}
	return &scenario.Error{File: c.path, Line: line, Cause: key + ": " + cause}
}

// ReadAccess reads the TLS and SASL settings of a --command-config file: SASL
// with PLAIN or SCRAM, and trust and key stores as PEM, PKCS12 or JKS.
func ReadAccess(path string) (*Access, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	c := &clientConfig{path: path}
	if c.text, err = scenario.ReadText(path, f, 1<<20); err != nil {
		return nil, err
	}
	loader := javaprops.Loader{Encoding: javaprops.UTF8, DisableExpansion: true}
	if c.values, err = loader.LoadBytes([]byte(c.text)); err != nil {
		// The library's message may quote the line.
		return nil, &scenario.Error{File: path, Cause: "this is not a properties file: look for a bad \\u escape, or a backslash at its end"}
	}

	a := &Access{}
	for _, key := range c.values.Keys() {
		if strings.Contains(key, "password") {
			a.secrets = append(a.secrets, c.get(key))
		}
	}
	protocol := strings.ToUpper(c.get("security.protocol"))
	if !regexp.MustCompile(`^((SASL_)?(PLAINTEXT|SSL))?$`).MatchString(protocol) {
		return nil, c.fail("security.protocol", "it must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")
	}
	if strings.HasSuffix(protocol, "SSL") {
		config, err := c.tls()
		if err != nil {
			return nil, a.redact(err)
		}
		a.opts = append(a.opts, kgo.DialTLSConfig(config))
	}
	if strings.HasPrefix(protocol, "SASL") {
		return a, a.addSASL(c)
	}
	return a, nil
}

var (
	jaasOption = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\s;]+))`)
	jaasEscape = regexp.MustCompile(`\\(.)`)
)

func (a *Access) addSASL(c *clientConfig) error {
	login := map[string]string{}
	for _, m := range jaasOption.FindAllStringSubmatch(c.get("sasl.jaas.config"), -1) {
		login[m[1]] = jaasEscape.ReplaceAllString(m[2]+m[3], "$1") + m[4]
	}
	user, password := login["username"], login["password"]
	a.secrets = append(a.secrets, password)
	scrambled := scram.Auth{User: user, Pass: password, IsToken: login["tokenauth"] == "true"}
	switch strings.ToUpper(c.get("sasl.mechanism")) {
	case "PLAIN":
		a.opts = append(a.opts, kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()))
	case "SCRAM-SHA-256":
		a.opts = append(a.opts, kgo.SASL(scrambled.AsSha256Mechanism()))
	case "SCRAM-SHA-512":
		a.opts = append(a.opts, kgo.SASL(scrambled.AsSha512Mechanism()))
	default:
		return c.fail("sasl.mechanism", "only PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512 are supported; for another, pipe in the output of kafka-topics --describe")
	}
	if user == "" || password == "" {
		return c.fail("sasl.jaas.config", "it needs a username and a password")
	}
	return nil
}

// redact guards against a server or a library that echoes a secret.
func (a *Access) redact(err error) error {
	if a == nil || err == nil {
		return err
	}
	text := err.Error()
	for _, secret := range a.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	if text == err.Error() {
		return err
	}
	return errors.New(text)
}
