# Ports that are taken on every node by programs that Git does not hold. The option `nodePorts` of
# host-port-conflict takes more entries of this form.
# Source: kubernetes/kubernetes pkg/cluster/ports/ports.go.

- {name: the kubelet, port: 10250}
- {name: the kubelet's health check, port: 10248, address: 127.0.0.1}
- name: kube-proxy's metrics
  port: 10249
  address: 127.0.0.1
  exceptImages: &proxies [kube-proxy, hyperkube, kube-router, cilium, calico/node]
- {name: kube-proxy's health check, port: 10256, exceptImages: *proxies}
