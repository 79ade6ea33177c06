package live_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// controlPlane is a real etcd and kube-apiserver on loopback. Its kubeconfig has the contexts
// "admin" and "reader"; the user "reader" starts without permissions.
type controlPlane struct {
	client.Client
	kubeconfig string
}

func startControlPlane(t *testing.T) controlPlane {
	t.Helper()
	for _, program := range []string{"etcd", "kube-apiserver"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not on PATH, so nothing is tested against a real API server", program)
		}
	}
	dir := t.TempDir()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	encoded, err := x509.MarshalECPrivateKey(key)
	check(t, err)
	keyFile := write(t, dir, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})))
	admin, reader := rand.Text(), rand.Text()
	tokens := write(t, dir, "tokens.csv", admin+",admin,1,system:masters\n"+reader+",reader,2\n")

	ports := freePorts(t, 3)
	store, peers := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	start(t, dir, "etcd", "--data-dir", filepath.Join(dir, "etcd"), "--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	start(t, dir, "kube-apiserver", "--etcd-servers", store, "--bind-address", "127.0.0.1", "--secure-port", ports[2],
		"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--cert-dir", dir, "--token-auth-file", tokens, "--authorization-mode", "RBAC", "--service-account-issuer", "https://example.test",
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile)

	plane := controlPlane{kubeconfig: write(t, dir, "kubeconfig", fmt.Sprintf(`
current-context: admin
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: apiserver.crt}}]
users: [{name: admin, user: {token: %s}}, {name: reader, user: {token: %s}}]
contexts: [{name: admin, context: {cluster: test, user: admin}}, {name: reader, context: {cluster: test, user: reader}}]
`, ports[2], admin, reader))}
	eventually(t, func() error {
		config, err := clientcmd.BuildConfigFromFlags("", plane.kubeconfig)
		if err != nil {
			return err
		}
		config.QPS = -1
		if plane.Client, err = client.New(config, client.Options{}); err != nil {
			return err
		}
		return plane.Get(t.Context(), client.ObjectKey{Name: "default"}, &corev1.Namespace{})
	})
	return plane
}

// start runs a program until the test ends, and shows the end of its log if the test fails.
func start(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(dir, program+".log"))
	check(t, err)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	check(t, cmd.Start())
	t.Cleanup(func() {
		ended := cmd.Wait()
		check(t, log.Close())
		if text, err := os.ReadFile(log.Name()); err == nil && t.Failed() {
			t.Logf("%s (%v):\n%s", program, ended, text[max(0, len(text)-1000):])
		}
	})
}

func freePorts(t *testing.T, count int) []string {
	t.Helper()
	var ports []string
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer func() { check(t, listener.Close()) }()
		_, port, err := net.SplitHostPort(listener.Addr().String())
		check(t, err)
		ports = append(ports, port)
	}
	return ports
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for err := try(); err != nil; err = try() {
		select {
		case <-ctx.Done():
			t.Fatal(err)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(file), 0o755))
	check(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
