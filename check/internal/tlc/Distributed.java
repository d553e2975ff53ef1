import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.rmi.ConnectException;
import java.rmi.NoSuchObjectException;
import java.rmi.NotBoundException;
import java.rmi.Remote;
import java.rmi.RemoteException;
import java.rmi.registry.LocateRegistry;
import java.rmi.server.RMISocketFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import tlc2.TLCGlobals;
import tlc2.output.EC;
import tlc2.output.MP;
import tlc2.tool.Action;
import tlc2.tool.ITool;
import tlc2.tool.StateVec;
import tlc2.tool.TLCState;
import tlc2.tool.WorkerException;
import tlc2.tool.distributed.InternRMI;
import tlc2.tool.distributed.NextStateResult;
import tlc2.tool.distributed.RMIFilenameToStreamResolver;
import tlc2.tool.distributed.TLCApp;
import tlc2.tool.distributed.TLCServer;
import tlc2.tool.distributed.TLCServerRMI;
import tlc2.tool.distributed.TLCWorker;
import tlc2.util.FP64;
import util.UniqueString;

/**
 * Starts TLC's server or worker, listening on one address only. It also mends
 * what would make a distributed run say less than a local one.
 *
 * <pre>
 * server HOST PORT MIN_WORKERS TLC_ARGUMENT...
 * worker HOST SERVER_HOST SERVER_PORT THREADS WAIT_MILLISECONDS
 * </pre>
 */
public class Distributed {
    private static final long POLL_MILLISECONDS = 200;

    public static void main(String[] args) {
        // RMI must find the interface Coordinator, which exists only in memory.
        Thread.currentThread().setContextClassLoader(Distributed.class.getClassLoader());
        TLCGlobals.tool = true;
        MP.printMessage(EC.TLC_VERSION, TLCGlobals.versionOfTLC);
        int status = 0;
        try {
            InetAddress host = InetAddress.getByName(args[1]);
            if (args[0].equals("server")) {
                int port = Integer.parseInt(args[2]);
                listenOnlyOn(host, port);
                Server.serve(args[1] + " port " + port, Integer.parseInt(args[3]), Arrays.copyOfRange(args, 4, args.length));
            } else {
                listenOnlyOn(host, 0);
                Worker.work(find(args[2], Integer.parseInt(args[3]), Long.parseLong(args[5])), args[1], Integer.parseInt(args[4]));
            }
        } catch (Throwable e) {
            MP.printError(EC.GENERAL, e.getMessage() == null ? e.toString() : e.getMessage());
            status = 1;
        }
        System.out.flush();
        Runtime.getRuntime().halt(status); // RMI's threads would keep the JVM alive
    }

    /** RMI puts all objects that ask for no particular port on one socket, which this makes. */
    static void listenOnlyOn(InetAddress host, int port) throws IOException {
        TLCServer.Port = 0;
        RMISocketFactory.setSocketFactory(new RMISocketFactory() {
            @Override
            public ServerSocket createServerSocket(int requested) throws IOException {
                try {
                    return new ServerSocket(port, 0, host);
                } catch (IOException e) {
                    throw new IOException("cannot listen on " + host.getHostAddress() + " port " + port + ": " + e.getMessage());
                }
            }

            @Override
            public Socket createSocket(String peer, int peerPort) throws IOException {
                return new Socket(peer, peerPort);
            }
        });
    }

    static Remote find(String host, int port, long waitMilliseconds) throws Exception {
        say("waiting for the server");
        long deadline = System.currentTimeMillis() + waitMilliseconds;
        while (true) {
            try {
                return LocateRegistry.getRegistry(host, port).lookup(TLCServer.SERVER_WORKER_NAME);
            } catch (ConnectException | NoSuchObjectException | NotBoundException e) { // the stages of starting up
                if (System.currentTimeMillis() > deadline) {
                    throw new IOException("no server answers on " + host + " port " + port);
                }
                Thread.sleep(POLL_MILLISECONDS);
            }
        }
    }

    static void say(String event) {
        System.out.println("tidemark: " + event);
    }

    /** What our workers ask of the server, beyond TLC's own protocol. */
    public interface Coordinator extends Remote {
        /** Returns once enough workers have joined. */
        void join(String host) throws RemoteException, InterruptedException;

        /** Names a fault, which TLC's server would not. Only the first counts, and gets true. */
        boolean report(String fault) throws RemoteException;
    }

    @SuppressWarnings("serial")
    public static class Server extends TLCServer implements Coordinator {
        private static final Pattern VIOLATION = Pattern.compile("Error: (Invariant|Implied-action) (.*) is violated\\.");

        private final CountDownLatch missingWorkers;
        private final AtomicBoolean faulted = new AtomicBoolean();

        Server(TLCApp app, int minWorkers) throws Exception {
            super(app);
            missingWorkers = new CountDownLatch(minWorkers);
        }

        static void serve(String address, int minWorkers, String[] tlcArguments) throws Exception {
            TLCGlobals.setNumWorkers(0);
            Server server = new Server(TLCApp.create(tlcArguments), minWorkers);
            say("waiting for workers on " + address);
            server.modelCheck();
        }

        @Override
        public void join(String host) throws InterruptedException {
            say("a worker joined from " + host);
            missingWorkers.countDown();
            missingWorkers.await();
        }

        @Override
        public boolean report(String fault) {
            if (faulted.getAndSet(true)) {
                return false;
            }
            Matcher violation = VIOLATION.matcher(fault);
            if (violation.matches()) {
                boolean invariant = violation.group(1).equals("Invariant");
                MP.printError(invariant ? EC.TLC_INVARIANT_VIOLATED_BEHAVIOR : EC.TLC_ACTION_PROPERTY_VIOLATED_BEHAVIOR, violation.group(2));
            } else if (fault.equals("Error: deadlock reached.")) {
                MP.printError(EC.TLC_DEADLOCK_REACHED);
            } else {
                MP.printError(EC.GENERAL, fault);
            }
            return true;
        }
    }

    @SuppressWarnings("serial")
    public static class Worker extends TLCWorker {
        private static volatile boolean searchIsOver;

        private final TLCServerRMI server;

        Worker(int thread, TLCApp app, TLCServerRMI server, String host) throws RemoteException {
            super(thread, app, server.getFPSetManager(), host.contains(":") ? "[" + host + "]" : host);
            this.server = server;
        }

        static void work(Remote remote, String host, int threads) throws Exception {
            TLCServerRMI server = (TLCServerRMI) remote;
            List<Worker> workers = new ArrayList<>(); // RMI alone would not keep them from the collector
            try {
                FP64.Init(server.getIrredPolyForFP());
                UniqueString.setSource((InternRMI) server);
                RMIFilenameToStreamResolver files = new RMIFilenameToStreamResolver();
                files.setTLCServer(server);
                TLCApp app = new TLCApp(server.getSpecFileName(), server.getConfigFileName(), server.getCheckDeadlock(), files);
                checkEveryStep(app);
                while (workers.size() < threads) {
                    workers.add(new Worker(workers.size(), app, server, host));
                }
                say("joining the search of " + server.getSpecFileName());
                ((Coordinator) remote).join(host);
                for (Worker worker : workers) {
                    server.registerWorker(worker);
                }
                // The server still calls its workers after the search, so they stay until it has gone.
                while (true) {
                    if (server.isDone()) {
                        searchIsOver = true;
                    }
                    Thread.sleep(POLL_MILLISECONDS);
                }
            } catch (RemoteException e) {
                if (searchIsOver) {
                    MP.printMessage(EC.TLC_FINISHED, "");
                } else {
                    say(e.getMessage());
                }
            }
        }

        @Override
        public void exit() {
            searchIsOver = true;
        }

        @Override
        public NextStateResult getNextStates(TLCState[] states) throws WorkerException, RemoteException {
            try {
                return super.getNextStates(states);
            } catch (WorkerException outer) {
                WorkerException fault = outer;
                for (Throwable cause = outer; cause != null; cause = cause.getCause()) {
                    if (cause instanceof WorkerException) {
                        fault = (WorkerException) cause;
                    }
                }
                String message = fault.getMessage() == null ? String.valueOf(fault.getCause()) : fault.getMessage();
                // The server prints the trace of the first exception, which must be that of the fault named.
                if (!((Coordinator) server).report(message)) {
                    while (!server.isDone()) {
                        Thread.yield();
                    }
                }
                throw new WorkerException(message, fault.state1, fault.state2, false);
            }
        }
    }

    /**
     * TLC's worker drops a step to a state that it has met before, without a look
     * at the step itself. So it misses violations of action properties, and loses
     * a state that it first met outside the constraints. This looks at each step
     * as it is generated.
     */
    static void checkEveryStep(TLCApp app) {
        ITool tool = app.tool;
        app.tool = (ITool) Proxy.newProxyInstance(ITool.class.getClassLoader(), new Class<?>[] {ITool.class}, (proxy, method, args) -> {
            if (method.getName().equals("getNextStates") && args.length == 2 && args[0] instanceof Action) {
                TLCState from = (TLCState) args[1];
                return checkedSteps(app, tool, from, tool.getNextStates((Action) args[0], from));
            }
            try {
                return method.invoke(tool, args);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }

    static StateVec checkedSteps(TLCApp app, ITool tool, TLCState from, StateVec successors) throws WorkerException {
        StateVec checked = new StateVec(successors.size());
        for (int i = 0; i < successors.size(); i++) {
            TLCState to = successors.elementAt(i);
            to.setPredecessor(from); // or the server takes it for an initial state, and cuts the trace short
            if (!tool.isGoodState(to)) {
                checked.addElement(to); // for TLC to report
            } else if (tool.isInModel(to) && tool.isInActions(from, to)) {
                for (Action property : app.impliedActions) {
                    if (!tool.isValid(property, from, to)) {
                        app.checkState(from, to); // throws, with TLC's own message
                    }
                }
                checked.addElement(to);
            } else {
                app.checkState(from, to);
                checked.addElement(from); // a known state, so that this is not taken for deadlock
            }
        }
        return checked;
    }
}
